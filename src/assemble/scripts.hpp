#pragma once

#include "assemble/package.hpp"
#include "launcher/environment.hpp"
#include "support/reporter.hpp"

// The shell scripts that packages bring (CEP 32). They see none of the user's variables, because what they
// do is shared by all who use the environment.
namespace envrun {

enum class LinkStage { before, after };

// Runs those of the `allowed` packages, and names the others.
void run_link_scripts(LinkStage stage, const std::vector<Package>& packages, const Strings& allowed,
                      const Environment& environment, Reporter& reporter);

} // namespace envrun
