#pragma once

#include "assemble/package.hpp"

namespace envrun {

// An unpacked wheel in the cache, as the noarch conda package that would install the same.
Package read_wheel(const LockedBundle& locked, const Cache& cache);

} // namespace envrun
