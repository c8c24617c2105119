#pragma once

#include "assemble/package.hpp"
#include "assemble/recipe.hpp"
#include "launcher/environment.hpp"

namespace envrun {

// Finds which CUDA and cuDNN the prefix has, and lays them out as one classic toolkit: bin, include, lib64,
// lib64/stubs and nvvm. Its lib64 is also what the guard takes for the list of pinned libraries.
void assemble_toolkit(const Recipe& recipe, const std::vector<Package>& packages, const Strings& installed,
                      const FileSharer& sharer, Environment& environment);

} // namespace envrun
