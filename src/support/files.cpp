#include "support/files.hpp"

#include "support/error.hpp"

#include <fmt/format.h>
#include <random>

namespace envrun {

std::string read_file(const Path& path) { return File::open(path).read_all(); }

std::optional<std::string> read_file_if_present(const Path& path, std::uint64_t limit) {
    const std::optional<File> file = File::open_if_present(path);
    return file ? std::optional(file->read_all(limit)) : std::nullopt;
}

std::string File::read_all(std::uint64_t limit) const {
    // The size is only a guess: files in /proc report none.
    constexpr std::size_t margin = 512;
    std::string bytes(std::min(size(), limit) + margin, '\0');
    std::size_t filled = 0;
    while (const std::size_t length = read_at(filled, std::span(bytes).subspan(filled))) {
        filled += length;
        if (filled > limit) {
            throw Error("cannot read " + name_, "it is larger than the limit of " + human_size(limit));
        }
        bytes.resize(filled == bytes.size() ? 2 * filled : bytes.size());
    }
    bytes.resize(filled);
    return bytes;
}

void write_new_file(const Path& path, std::string_view bytes, unsigned mode) {
    File file = File::create(path, mode);
    file.write_at(0, bytes);
    file.close();
}

void replace_file(const Path& path, std::string_view bytes) {
    const Path draft = path.parent_path() / (".envrun-" + unique_name());
    try {
        write_new_file(draft, bytes, mode_writable);
        std::error_code failure;
        fs::rename(draft, path, failure);
        if (failure) {
            throw Error("cannot replace it", failure.message());
        }
    } catch (const Error& error) {
        std::error_code ignored;
        fs::remove(draft, ignored);
        throw Error("cannot write " + path.string(), error.cause(), error.hint());
    }
}

std::string unique_name() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

bool entry_exists(const Path& path) { return fs::exists(fs::symlink_status(path)); }

void make_folders(const Path& path) {
    if (!path.empty() && !path_exists(path)) {
        make_folders(path.parent_path());
        make_folder(path);
    }
}

Strings list_folder(const Path& folder) {
    Strings names;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end; entry.increment(failure)) {
        names.push_back(entry->path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

WorkFolder WorkFolder::make_in(const Path& parent) {
    const Path path = parent / unique_name();
    make_folders(path);
    return WorkFolder(path);
}

WorkFolder::~WorkFolder() {
    if (!kept_) {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }
}

void WorkFolder::publish_as(const Path& destination) {
    std::error_code failure;
    fs::rename(path_, destination, failure);
    if (failure && !path_exists(destination)) {
        throw Error("cannot create " + destination.string(), failure.message());
    }
    kept_ = !failure;
}

} // namespace envrun
