#pragma once

#include "manifests/manifest.hpp"
#include "resolve/conda/solver.hpp"

namespace envrun {

// The conda packages for a manifest on one platform. Throws, in the manifest's words, if there are none.
std::vector<LockedBundle> lock_conda_packages(const Manifest& manifest, std::string_view platform, Catalogue& catalogue,
                                              const Previous& previous);

// Applies the channels that requirements name; and `as-of`, to all but the pins and envrun's own tools.
void narrow_catalogue(Catalogue& catalogue, const Manifest& manifest, std::string_view platform);

} // namespace envrun
