#pragma once

#include "fetch/byte_source.hpp"
#include "support/files.hpp"

#include <archive.h>
#include <memory>

namespace envrun {

// libarchive, reading from envrun's sources and failing with its errors.
class ArchiveReader {
public:
    enum class Format { zip, zip_without_checksums, tar, tars_to_the_end, zstd };

    ArchiveReader(Format format, ByteSource source);

    // Null at the end.
    archive_entry* next_entry();
    // The current entry's next bytes, and where in it they belong; nothing at its end.
    std::pair<std::uint64_t, std::string_view> next_block();
    [[nodiscard]] bool is_pax() const { return archive_format(archive_.get()) == ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE; }
    // How far into its source it has come.
    [[nodiscard]] std::uint64_t position() const {
        return static_cast<std::uint64_t>(archive_filter_bytes(archive_.get(), -1));
    }

private:
    static la_ssize_t read_source(archive* handle, void* self, const void** bytes);
    bool check(int result);

    ByteSource source_;
    std::exception_ptr thrown_;
    std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
};

// The content of a .zst file, with spare capacity at its end. Throws if that is more than `limit` bytes.
std::string decompress_zstd(std::string_view bytes, std::size_t limit);

} // namespace envrun
