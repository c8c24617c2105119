#pragma once

#include "assemble/package.hpp"
#include "support/reporter.hpp"

namespace envrun {

struct InstalledFile {
    const Package* package;
    std::string destination;
    // Its path in the bundle, if it is that very file.
    std::string shared_from;
};

// Installs packages into an empty folder, as conda would. Where two have the same file, the later one's wins.
// The packages named in `own_copies` get writable files that are not shared with the cache.
std::vector<InstalledFile> install_packages(const std::vector<Package>& packages, const Path& prefix,
                                            const Strings& own_copies, const FileSharer& sharer, Reporter& reporter);

} // namespace envrun
