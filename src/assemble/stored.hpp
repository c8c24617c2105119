#pragma once

#include "host/cache.hpp"
#include "launcher/environment.hpp"

namespace envrun {

// An environment as the cache lists it, whole or not.
struct StoredEnvironment {
    static std::optional<StoredEnvironment> load(const Path& description);
    static std::vector<StoredEnvironment> all_in(const Cache& cache);
    void store() const;

    // Makes it unfit for new jobs. Its folder is moved into `bin` if no job uses it, and then its name is free again.
    void retire(const Path& bin) const;

    Path description;
    Environment environment;
    // Each is a hash, a space and a name.
    Strings bundles;
};

// Whoever makes, mends or cleans away an environment locks this first.
inline Path turn_file_of(const Path& description, const Cache& cache) { return cache.locks() / description.filename(); }

// Moves an environment's folder into `bin`, unless a job is running in it.
bool remove_unless_in_use(const std::string& root, const Path& bin);

// Whether a process on this machine has it as its environment. Locks tell that too, where they work, for all machines.
bool has_local_job(const std::string& root);

// Its last key file to be written. Nothing reads it, so a purge of unused files takes it first.
inline constexpr const char* canary_file = "canary";

} // namespace envrun
