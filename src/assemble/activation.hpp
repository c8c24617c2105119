#pragma once

#include "assemble/package.hpp"
#include "launcher/environment.hpp"

namespace envrun {

// Runs the activation scripts with none of the user's variables, and notes what they do, to be replayed at each launch.
void capture_activation(const std::vector<Package>& packages, const Cache& cache, Environment& environment);

} // namespace envrun
