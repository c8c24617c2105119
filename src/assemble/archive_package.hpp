#pragma once

#include "assemble/package.hpp"

namespace envrun {

// One of NVIDIA's archives or of the manifest's `bundles`. CUDA and cuDNN are laid out as conda's packages of
// them are, so that what follows need not tell them apart; anything else goes to opt/NAME.
Package read_archive_package(const LockedBundle& locked, const Cache& cache);

} // namespace envrun
