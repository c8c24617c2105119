#pragma once

#include "fetch/byte_source.hpp"
#include "fetch/tree_writer.hpp"

namespace envrun {

// Its large members are decompressed side by side, as a framework's wheel is mostly a few libraries.
void unpack_zip(const WholeFile& whole, TreeWriter& tree);

} // namespace envrun
