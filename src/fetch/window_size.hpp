#pragma once

#include <cstdint>
#include <string_view>

namespace envrun {

// How much of what it has put out the decompressor of a zstd or xz stream keeps in memory, going by the stream's first
// bytes. 0 for any other.
std::uint64_t window_size(std::string_view start);

} // namespace envrun
