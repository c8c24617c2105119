#include "fetch/window_size.hpp"

#include "support/text.hpp"

namespace envrun {
namespace {

std::uint64_t byte_at(std::string_view bytes, std::size_t index) {
    return index < bytes.size() ? static_cast<unsigned char>(bytes[index]) : 0U;
}

std::uint64_t number_at(std::string_view bytes, std::size_t index, std::size_t length) {
    return length == 0 ? 0 : byte_at(bytes, index) | number_at(bytes, index + 1, length - 1) << 8U;
}

// RFC 8878, 3.1.1.1
std::uint64_t zstd_window(std::string_view start) {
    const std::uint64_t descriptor = byte_at(start, 4);
    if (const bool is_one_segment = (descriptor & 0x20U) != 0; !is_one_segment) {
        const std::uint64_t window = byte_at(start, 5);
        return (8 + window % 8) << (7 + window / 8);
    }
    return number_at(start, 5, std::size_t{1} << (descriptor >> 6U));
}

// The .xz format, 3.1 and 5.3.1: LZMA2 is the last filter in the first block's header.
std::uint64_t xz_window(std::string_view start) {
    const std::string_view header = head(tail(start, 12), 4 * byte_at(start, 12));
    const std::uint64_t size = byte_at(tail(header, header.rfind("\x21\x01")), 2) % 64;
    return (2 + size % 2) << (11 + size / 2);
}

} // namespace

std::uint64_t window_size(std::string_view start) {
    // zstd's skippable frames, as pzstd writes.
    while (byte_at(start, 0) / 16 == 5 && tail(start, 1).starts_with("\x2A\x4D\x18")) {
        start = tail(start, 8 + number_at(start, 4, 4));
    }
    return start.starts_with("\x28\xB5\x2F\xFD") ? zstd_window(start)
           : start.starts_with("\xFD\x37zXZ")    ? xz_window(start)
                                                 : 0;
}

} // namespace envrun
