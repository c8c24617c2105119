#pragma once

#include "assemble/package.hpp"
#include "launcher/environment.hpp"

namespace envrun {

// Sets which CUDA and cuDNN the environment pins, whether the manifest named them or something brought them.
void find_gpu_releases(const Recipe& recipe, const std::vector<Package>& packages, Environment& environment);

} // namespace envrun
