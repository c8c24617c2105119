#pragma once

#include "resolve/pip/uv.hpp"

// Wheels from source archives and git. `record` is the file that names the wheel of one source, lock and set of GPUs.
namespace envrun {

// Nothing unless it has been built, and is still in the cache.
std::optional<LockedBundle> built_wheel(const Path& record, const LockedBundle& source, const Cache& cache);

// A source archive must be in the cache already.
void build_wheel(const Path& record, const LockedBundle& source, const Uv& uv, const Network& network);

} // namespace envrun
