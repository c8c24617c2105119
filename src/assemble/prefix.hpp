#pragma once

#include "assemble/package.hpp"

namespace envrun {

// Installs packages into an empty folder, as conda would. Where two have the same file, the later one's wins.
// The packages named in `own_copies` get writable files that are not shared with the cache.
// Returns the paths of the shared files.
Strings install_packages(const std::vector<Package>& packages, const Path& prefix, const Strings& own_copies,
                         const FileSharer& sharer);

} // namespace envrun
