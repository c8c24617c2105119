#pragma once

#include "assemble/recipe.hpp"
#include "launcher/environment.hpp"

namespace envrun {

// Finds which compiler the prefix has, and installs the shims, the guard and the file that both read.
void install_shims(const Recipe& recipe, Environment& environment);

} // namespace envrun
