#pragma once

#include "launcher/layer.hpp"
#include "resolve/provisioner.hpp"

// The folders under `pip`, such as "-e .". They are one checkout's own, so they go in its layer.
namespace envrun {

// Changes when they must be installed again; empty if there are none.
std::string local_projects_key(const Manifest& manifest, const LockedPlatform& locked);

void install_local_projects(Layer& layer, const Plan& plan, const LockedPlatform& locked,
                            const Provisioner& provisioner);

} // namespace envrun
