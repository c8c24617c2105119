#pragma once

#include "fetch/byte_source.hpp"

namespace envrun {

// Decompresses a bzip2 file on several cores. Its blocks are independent, and each begins with a mark.
ByteSource parallel_bzip2(ByteSource compressed);

} // namespace envrun
