#include "distribute/tar_writer.hpp"

#include "fetch/sha256.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace envrun {
namespace {

// ZIP, and so a wheel that is built of these files, cannot hold an earlier date.
constexpr std::time_t second_of_january_1980 = 315'619'200;

struct Output {
    File file;
    Sha256 hash{};
    std::uint64_t size = 0;
    std::exception_ptr failure{};
};

la_ssize_t take_block(archive* writer, void* self, const void* block, std::size_t size) {
    auto& output = *static_cast<Output*>(self);
    try {
        const std::string_view bytes(static_cast<const char*>(block), size);
        output.file.write_at(output.size, bytes);
        output.hash.add(bytes);
        output.size += size;
        return static_cast<la_ssize_t>(size);
    } catch (...) {
        output.failure = std::current_exception();
        archive_set_error(writer, EIO, "cannot write it");
        return -1;
    }
}

auto header_for(const std::string& path, const std::optional<File>& file, const std::string& link_target) {
    std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mtime(entry.get(), second_of_january_1980, 0);
    archive_entry_set_filetype(entry.get(), file ? AE_IFREG : link_target.empty() ? AE_IFDIR : AE_IFLNK);
    archive_entry_set_perm(entry.get(), !file ? 0755 : file->is_executable() ? mode_executable : mode_read_only);
    archive_entry_set_size(entry.get(), file ? static_cast<la_int64_t>(file->size()) : 0);
    archive_entry_set_symlink(entry.get(), link_target.empty() ? nullptr : link_target.c_str());
    return entry;
}

} // namespace

Content write_tar(const Path& archive, const Path& folder, const Strings& names, const std::string& prefix) {
    Output output{File::create(archive, mode_writable)};
    const std::unique_ptr<struct archive, decltype(&archive_write_free)> tar(archive_write_new(), archive_write_free);
    const auto check = [&](la_ssize_t result) {
        if (output.failure) {
            std::rethrow_exception(output.failure);
        }
        if (result < 0) {
            const char* message = archive_error_string(tar.get());
            throw Error("cannot write " + archive.string(), message != nullptr ? message : "");
        }
    };
    // GNU's format keeps names byte for byte, at any length.
    archive_write_set_format_gnutar(tar.get());
    archive_write_set_bytes_per_block(tar.get(), 0);
    check(archive_write_open(tar.get(), &output, nullptr, take_block, nullptr));
    for (const std::string& name : names) {
        stop_if_interrupted();
        const std::string path = prefix + name;
        const std::string target = path.ends_with('/') ? "" : link_target_of(folder / name);
        const std::optional<File> file =
            path.ends_with('/') || !target.empty() ? std::nullopt : std::optional(File::open(folder / name));
        check(archive_write_header(tar.get(), header_for(path, file, target).get()));
        if (file) {
            file->read_blocks([&](std::uint64_t, std::string_view block) {
                check(archive_write_data(tar.get(), block.data(), block.size()));
            });
        }
    }
    check(archive_write_close(tar.get()));
    output.file.close();
    return {output.hash.finish(), output.size};
}

} // namespace envrun
