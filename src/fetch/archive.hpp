#pragma once

#include "fetch/byte_source.hpp"
#include "fetch/tree_writer.hpp"

namespace envrun {

// Called before a decompressor fills a window of more than the usual size.
using ClaimMemory = std::function<void(std::uint64_t bytes)>;

// Unpacks a .conda or .tar.bz2 package, as it is read, into an empty folder. Throws if it is damaged or if
// any entry leads outside the folder.
void unpack_conda_package(const ByteSource& source, const WholeFile& whole, TreeWriter& tree, const ClaimMemory& claim);

// The same for a tar, ZIP or makeself file, which is never run. A ZIP file has its permissions at its end, so
// it is read through `whole` instead.
void unpack_archive(const ByteSource& source, const WholeFile& whole, TreeWriter& tree, const ClaimMemory& claim);

} // namespace envrun
