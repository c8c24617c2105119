#include "fetch/tree_writer.hpp"

#include "fetch/entry_names.hpp"
#include "support/error.hpp"
#include "support/relative_path.hpp"
#include "support/storage.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr const char* unsafe_hint = "the package is unsafe to install; pin another version, and tell its maintainers";

[[noreturn]] void reject_link(const std::string& name, std::string_view target) {
    throw Error(fmt::format("its link `{}` leads outside the bundle, to `{}`", name, target), "", unsafe_hint);
}

} // namespace

std::string TreeWriter::checked_path(std::string_view name) {
    constexpr std::size_t longest_path = 4096;
    if (name.size() >= longest_path) {
        throw Error(fmt::format("its entry `{}...` has a name of {} bytes or more", head(name, 200), longest_path));
    }
    std::optional<std::string> path = confined_path(name);
    if (!path) {
        throw Error(fmt::format("its entry `{}` leads outside the bundle", head(name, 200)), "", unsafe_hint);
    }
    return *std::move(path);
}

void TreeWriter::start_over() {
    remove_tree(root_);
    make_folder(root_);
    *this = TreeWriter(root_, packed_size_);
}

void TreeWriter::add_folder(const std::string& name) {
    const auto found = entries_.find(comparable_path(name));
    if (found == entries_.end()) {
        make_folder(claim(name, Kind::folder));
    } else if (found->second == Kind::file) {
        throw Error(fmt::format("it has both a folder and a file named `{}`", name));
    } else if (found->second == Kind::link) {
        throw Error(
            fmt::format("it writes through `{}`, which is not a folder and could lead outside the bundle", name), "",
            unsafe_hint);
    }
}

Path TreeWriter::claim(const std::string& name, Kind kind) {
    constexpr std::size_t entries_in_any_archive = 10'000;
    const auto limit = [&](bool waits) { return entries_in_any_archive + packed_size_(waits) / 16; };
    if (++claims_ > limit(false) && claims_ > limit(true)) {
        throw Error(fmt::format("it has more than the limit of {} entries for an archive of its size", limit(true)), "",
                    unsafe_hint);
    }
    add_folder(std::string(folder_of(name)));
    Path path = root_ / name;
    // As in tar, the later of two entries with one name wins.
    if (const auto [entry, is_new] = entries_.emplace(comparable_path(name), kind); !is_new) {
        if (entry->second == Kind::folder) {
            throw Error(fmt::format("it has both a folder and a file named `{}`", name));
        }
        entry->second = kind;
        link_targets_.erase(name);
        files_.erase(comparable_path(name));
        remove_entry(path);
    }
    return path;
}

void TreeWriter::check_size(std::uint64_t more) const {
    const auto limit = [&](bool waits) { return (256U << 20U) + 200 * packed_size_(waits); };
    const auto exceeds = [&](std::uint64_t most) { return more > most - std::min(most, unpacked_size_); };
    if (exceeds(limit(false)) && exceeds(limit(true))) {
        throw Error(
            fmt::format("it unpacks to more than the limit of {} for an archive of its size", human_size(limit(true))),
            "", unsafe_hint);
    }
}

void TreeWriter::add_file(const std::string& name, bool is_executable, std::uint64_t size,
                          const std::function<void(const Sink&)>& fill) {
    check_size(size);
    const Path path = claim(name, Kind::file);
    File file = File::create(path, is_executable ? mode_executable : mode_read_only);
    ContentHash hash;
    std::uint64_t hashed = 0;
    std::uint64_t end = 0;
    fill([&](std::uint64_t offset, std::string_view bytes) {
        end = std::max(end, offset + bytes.size());
        check_size(end);
        file.write_at(offset, bytes);
        hash.add(bytes);
        hashed += bytes.size();
    });
    if (end < size) {
        file.resize(end = size);
    }
    file.close();
    unpacked_size_ += end;
    files_[comparable_path(name)] = {name, is_executable ? RecordedFile::Kind::program : RecordedFile::Kind::file,
                                     hashed == end ? hash.finish() : ContentHash::of_file(path)};
}

void TreeWriter::add_symbolic_link(const std::string& name, std::string_view target) {
    if (!confined_path(target, folder_of(name))) {
        reject_link(name, target);
    }
    if (const Path path = claim(name, Kind::link); has_symbolic_links) {
        make_symbolic_link(target, path);
        files_[name] = {name, RecordedFile::Kind::link, std::string(target)};
    }
    link_targets_[name] = target;
}

std::optional<std::string> TreeWriter::follow(std::string folder, std::string_view path, int& steps_left) const {
    std::optional<std::string> here = std::move(folder);
    while (here && !path.empty()) {
        here = confined_path(take_field(path, '/'), *here);
        // A loop leads nowhere, so not outside either.
        if (const auto link = here ? link_targets_.find(*here) : link_targets_.end();
            link != link_targets_.end() && steps_left-- > 0) {
            here = follow(std::string(folder_of(*here)), link->second, steps_left);
        }
    }
    return here;
}

void TreeWriter::copy_in_place_of_link(const std::string& name, const std::string& original) {
    if (is_plain_file((root_ / original).string())) {
        FileSharer().share(root_ / original, root_ / name);
        (files_[comparable_path(name)] = files_[comparable_path(original)]).name = name;
    } else if (is_folder(root_ / original) && !original.empty() && !is_within(name, original)) {
        // Not what other links have brought there, or a few links could multiply the files without end.
        make_folder(root_ / name);
        for (const std::string& inner : list_folder(root_ / original)) {
            if (const std::string path = fmt::format("{}/{}", original, inner); !link_targets_.contains(path)) {
                copy_in_place_of_link(fmt::format("{}/{}", name, inner), path);
            }
        }
    }
}

void TreeWriter::finish() {
    for (const auto& [name, target] : link_targets_) {
        int steps_left = 40;
        const std::optional<std::string> original = follow(std::string(folder_of(name)), target, steps_left);
        if (!original) {
            reject_link(name, target);
        }
        if (!has_symbolic_links && steps_left >= 0) {
            copy_in_place_of_link(name, unpacked_name(root_, *original));
        }
    }
    TreeRecord record{{}, boot_id()};
    files_.erase(TreeRecord::file_name);
    for (auto& [key, file] : files_) {
        record.files.push_back(std::move(file));
    }
    remove_entry(root_ / TreeRecord::file_name);
    record.store(root_);
}

void TreeWriter::add_hard_link(const std::string& name, std::string_view original) {
    const std::string source = unpacked_name(root_, checked_path(original));
    const auto found = entries_.find(comparable_path(source));
    if (found == entries_.end() || found->second == Kind::folder) {
        throw Error(fmt::format("its entry `{}` is a second name for `{}`, which it lacks", name, original));
    }
    // That is how tar stores a file that it is given twice.
    if (comparable_path(source) == comparable_path(name)) {
        return;
    }
    if (found->second == Kind::link) {
        add_symbolic_link(name, std::string(link_targets_[source]));
    } else {
        FileSharer().share(root_ / source, claim(name, Kind::file));
        (files_[comparable_path(name)] = files_[comparable_path(source)]).name = name;
    }
}

} // namespace envrun
