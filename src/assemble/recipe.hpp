#pragma once

#include "manifests/lock.hpp"
#include "manifests/manifest.hpp"

namespace envrun {

// All that an environment is made from. Projects with the same recipe share one environment.
struct Recipe {
    // Throws if the manifest allows the scripts of a package that the lock lacks.
    Recipe(const Manifest& manifest, const LockedPlatform& locked);

    [[nodiscard]] std::string text() const;

    std::vector<LockedBundle> bundles;
    Strings link_scripts;
    Pin::Kind cuda;
    // gcc, clang or host; empty to use whichever the bundles hold.
    std::string compiler;
};

} // namespace envrun
