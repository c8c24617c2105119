#include "fetch/unpacking.hpp"

#include "fetch/archive.hpp"
#include "fetch/download.hpp"
#include "fetch/local_content.hpp"
#include "fetch/sha256.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {

void add_folder(const BundleSource& source, const Path& path, const Cache& cache) {
    WorkFolder folder = WorkFolder::make_in(cache.scratch());
    if (copy_folder(path, folder.path()).sha256 != source.sha256) {
        throw Error(fmt::format("{} changed while it was being read", path.string()), "", "run the same command again");
    }
    folder.publish_as(cache.bundles() / source.sha256);
}

std::string verify_and_unpack(const BundleSource& source, Spool& spool, const Cache& cache) {
    WorkFolder folder = WorkFolder::make_in(source.archive_folder.empty() ? cache.scratch() : source.archive_folder);
    Sha256 hash;
    std::vector<char> buffer(256UL * 1024);
    const ByteSource read = [&] {
        const std::string_view bytes(buffer.data(), spool.read(buffer));
        hash.add(bytes);
        return bytes;
    };
    const auto read_to_the_end = [&] {
        while (!read().empty()) {
        }
        return spool.bytes_read();
    };
    const WholeFile whole{read_to_the_end,
                          [&](std::uint64_t offset, std::span<char> into) { return spool.read_again(offset, into); }};
    const ClaimMemory claim = [&](std::uint64_t bytes) { spool.claim_memory(bytes); };
    std::exception_ptr unpacking_failure;
    try {
        TreeWriter tree(folder.path(), [&](bool waits) {
            return source.size > 0 ? source.size : waits ? spool.whole_length() : spool.bytes_read();
        });
        if (!source.archive_folder.empty()) {
            File copy = File::create(folder.path() / source.sha256, mode_writable);
            for (std::string_view bytes; !(bytes = read()).empty();) {
                copy.write_at(spool.bytes_read() - bytes.size(), bytes);
            }
            copy.close();
        } else if (source.is_conda_package) {
            unpack_conda_package(read, whole, tree, claim);
        } else {
            unpack_archive(read, whole, tree, claim);
        }
    } catch (const Error&) {
        // Most often the bytes are wrong, and the hash says so more clearly.
        unpacking_failure = std::current_exception();
    }
    if (const std::uint64_t size = read_to_the_end(); source.size > 0 && size != source.size) {
        return wrong_size(source.size, size);
    }
    if (const std::string found = hash.finish(); found != source.sha256) {
        return fmt::format("its SHA-256 is {}, and the lock has {}", found, source.sha256);
    }
    if (unpacking_failure) {
        std::rethrow_exception(unpacking_failure);
    }
    if (source.archive_folder.empty()) {
        folder.publish_as(cache.bundles() / source.sha256);
    } else {
        move_entry(folder.path() / source.sha256, source.archive_folder / source.sha256);
    }
    return {};
}

} // namespace envrun
