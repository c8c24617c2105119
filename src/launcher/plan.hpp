#pragma once

#include "host/cache.hpp"
#include "launcher/environment.hpp"
#include "launcher/project.hpp"
#include "manifests/job_options.hpp"

namespace envrun {

// All that a manifest and its lock mean for a launch. It is stored under a hash of their bytes, so a warm
// launch parses neither, and every checkout of a project shares it.
struct Plan {
    // Nothing if none is stored, or if its environment is no longer whole.
    static std::optional<Plan> load(const Project& project, const Cache& cache);
    void store(const Project& project, const Cache& cache) const;

    Environment environment;
    JobOptions job;
    std::string glibc; // the oldest that the lock runs on
};

} // namespace envrun
