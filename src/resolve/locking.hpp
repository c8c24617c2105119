#pragma once

#include "resolve/provisioner.hpp"

namespace envrun {

struct LockOptions {
    // Without `platforms`, a run sees to its own section only; `envrun lock` also to the others in the lock.
    bool every_platform = false;
    bool update_all = false;
    Strings update_names;
};

// Why the lock does not answer the manifest; empty if it does.
std::string staleness(const Manifest& manifest, const Lock& lock, const LockOptions& options);

// The lock that answers the manifest and differs least from `old`. It reports what moved.
Lock relock(const Manifest& manifest, const Lock& old, const LockOptions& options, Provisioner& provisioner);

} // namespace envrun
