#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace envrun {

// Gives the next bytes of a stream, valid until the next call; nothing at its end.
using ByteSource = std::function<std::string_view()>;

struct WholeFile {
    // Waits for all of it.
    std::function<std::uint64_t()> size;
    std::function<std::size_t(std::uint64_t offset, std::span<char> into)> read_at;
};

} // namespace envrun
