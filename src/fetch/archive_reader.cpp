#include "fetch/archive_reader.hpp"

#include "fetch/entry_names.hpp"
#include "support/error.hpp"
#include "support/memory.hpp"

#include <utility>

namespace envrun {

ArchiveReader::ArchiveReader(Format format, ByteSource source) : source_(std::move(source)) {
    archive* reader = archive_.get();
    if (format == Format::tar || format == Format::tars_to_the_end) {
        archive_read_support_format_tar(reader);
        archive_read_set_format_option(reader, "tar", "read_concatenated_archives",
                                       format == Format::tar ? nullptr : "1");
        archive_read_support_filter_bzip2(reader);
        archive_read_support_filter_xz(reader);
        archive_read_support_filter_zstd(reader);
    } else if (format == Format::zstd) {
        archive_read_support_format_raw(reader);
        archive_read_support_filter_zstd(reader);
    } else {
        archive_read_support_format_zip_streamable(reader);
        archive_read_set_format_option(reader, "zip", "ignorecrc32", format == Format::zip ? nullptr : "1");
    }
    archive_read_support_format_empty(reader);
    expect_utf8_names(reader);
    check(archive_read_open(reader, this, nullptr, read_source, nullptr));
}

archive_entry* ArchiveReader::next_entry() {
    archive_entry* entry = nullptr;
    return check(archive_read_next_header(archive_.get(), &entry)) ? entry : nullptr;
}

std::pair<std::uint64_t, std::string_view> ArchiveReader::next_block() {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    while (size == 0 && check(archive_read_data_block(archive_.get(), &bytes, &size, &offset))) {
    }
    return {static_cast<std::uint64_t>(offset), {static_cast<const char*>(bytes), size}};
}

la_ssize_t ArchiveReader::read_source(archive* handle, void* self, const void** bytes) {
    auto& reader = *static_cast<ArchiveReader*>(self);
    try {
        const std::string_view block = reader.source_();
        *bytes = block.data();
        return static_cast<la_ssize_t>(block.size());
    } catch (...) {
        reader.thrown_ = std::current_exception();
        archive_set_error(handle, EIO, "cannot read it");
        return -1;
    }
}

bool ArchiveReader::check(int result) {
    if (thrown_) {
        std::rethrow_exception(thrown_);
    }
    if (result == ARCHIVE_OK || result == ARCHIVE_EOF) {
        return result == ARCHIVE_OK;
    }
    const char* text = archive_error_string(archive_.get());
    const std::string message = text != nullptr ? text : "";
    // A name that is not ASCII draws a warning and is kept as it is, and access lists are not unpacked.
    if (result != ARCHIVE_WARN || !matches_any_glob(message, "*convert*:*translate*:*acl*:*symlink type*", true)) {
        throw Error("it is not a valid archive", message).of_kind(Error::Kind::unreadable);
    }
    return true;
}

std::string decompress_zstd(std::string_view bytes, std::size_t limit) {
    constexpr std::size_t usual_ratio = 12;
    std::string content;
    content.reserve(std::min(bytes.size() * usual_ratio, limit));
    // One that outgrows the guess is only measured at first, so that an endless one costs no memory.
    for (std::size_t size = SIZE_MAX; size > content.size(); content.reserve(size)) {
        content.clear();
        prefer_large_pages(content.data(), content.capacity());
        size = 0;
        ArchiveReader reader(ArchiveReader::Format::zstd, [rest = bytes]() mutable { return std::exchange(rest, {}); });
        if (reader.next_entry() == nullptr) {
            break;
        }
        for (auto block = reader.next_block(); !block.second.empty(); block = reader.next_block()) {
            if ((size += block.second.size()) > limit) {
                throw Error("it unpacks to more than the limit of " + human_size(limit));
            }
            content.append(size <= content.capacity() ? block.second : "");
        }
    }
    return content;
}

} // namespace envrun
