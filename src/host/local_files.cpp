#include "host/local_files.hpp"

#include "host/settings.hpp"
#include "support/error.hpp"
#include "support/records.hpp"
#include "support/relative_path.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::size_t most_files = 200'000;
constexpr int deepest = 64;

void add_files(const Path& root, const std::string& folder, int depth, std::vector<LocalFile>& files) {
    if (files.size() > most_files || depth > deepest) {
        throw Error("cannot take " + root.string() + " as a bundle",
                    fmt::format("it has more than {} files, or folders more than {} deep", most_files, deepest),
                    "name the folder of just that software");
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
        const std::string name = (Path(folder) / entry.path().filename()).string();
        const std::string target = entry.is_symlink() ? fs::read_symlink(entry.path()).string() : "";
        if (!target.empty() && confined_path(target, folder)) {
            files.push_back({name, target});
        } else if (entry.is_directory() && !matches_any_glob(file_name_of(name), ".git:.envrun")) {
            add_files(root, name, depth + 1, files);
        } else if (entry.is_regular_file()) {
            files.push_back({name, ""});
        }
    }
}

} // namespace

std::vector<LocalFile> list_local_files(const Path& folder) {
    std::vector<LocalFile> files;
    add_files(folder, "", 0, files);
    std::ranges::sort(files, {}, &LocalFile::name);
    return files;
}

std::string content_record_name(const Path& path) {
    std::string stamps = file_stamp(path);
    if (fs::is_directory(path)) {
        stamps.clear();
        for (const LocalFile& file : list_local_files(path)) {
            stamps += fmt::format("{} {}\n", file.name,
                                  file.link_target.empty() ? file_stamp(path / file.name) : file.link_target);
        }
    }
    return "content-" + key_of({path.native(), stamps});
}

Path local_bundle_path(std::string_view written, const Path& project, const Variables& variables) {
    return project / expand_home(written, variables);
}

} // namespace envrun
