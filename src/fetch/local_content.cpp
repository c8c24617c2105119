#include "fetch/local_content.hpp"

#include "fetch/sha256.hpp"
#include "fetch/tree_writer.hpp"
#include "host/local_files.hpp"
#include "host/remembered.hpp"
#include "support/parallel.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

Content folder_content(const Path& folder) {
    const std::vector<LocalFile> files = list_local_files(folder);
    std::vector<Content> contents(files.size());
    parallel_for(files.size(), [&](std::size_t i) {
        if (files[i].link_target.empty()) {
            contents[i] = file_content(folder / files[i].name);
            contents[i].sha256 += File::open(folder / files[i].name).is_executable() ? "x" : "";
        }
    });
    Sha256 hash;
    std::uint64_t size = 0;
    for (std::size_t i = 0; i < files.size(); ++i) {
        hash.add(fmt::format("{1}{0}{2}{0}{3}{0}", '\0', files[i].name, files[i].link_target, contents[i].sha256));
        size += contents[i].size;
    }
    return {hash.finish(), size};
}

} // namespace

Content file_content(const Path& file) {
    const File opened = File::open(file);
    Sha256 hash;
    opened.read_blocks([&](std::uint64_t, std::string_view block) { hash.add(block); });
    return {hash.finish(), opened.size()};
}

Content local_content(const Path& path, const Cache& cache) {
    const Records facts = remembered(cache, content_record_name(path), [&] {
        const Content content = is_folder(path) ? folder_content(path) : file_content(path);
        Records found;
        found.add("sha256", content.sha256);
        found.add("size", std::to_string(content.size));
        return found;
    });
    return {facts.one("sha256"), parse_number(facts.one("size")).value_or(0)};
}

Content copy_folder(const Path& from, const Path& to) {
    TreeWriter tree(to, [](bool /*waits*/) { return UINT64_MAX / 1000; });
    for (const LocalFile& file : list_local_files(from)) {
        if (!file.link_target.empty()) {
            tree.add_symbolic_link(file.name, file.link_target);
            continue;
        }
        const File original = File::open(from / file.name);
        tree.add_file(file.name, original.is_executable(), original.size(),
                      [&](const TreeWriter::Sink& write) { original.read_blocks(write); });
    }
    Content content = folder_content(to);
    tree.finish();
    return content;
}

} // namespace envrun
