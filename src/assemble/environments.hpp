#pragma once

#include "assemble/recipe.hpp"
#include "host/cache.hpp"
#include "launcher/environment.hpp"
#include "manifests/frameworks.hpp"
#include "support/reporter.hpp"

namespace envrun {

// Nothing unless the recipe's environment is published and whole.
std::optional<Environment> find_environment(const Recipe& recipe, const Cache& cache);

// What would meet in a job.
Stack stack_of(const Environment& environment);

// Looks at every file, not just the key ones. If any is gone, the environment will be made anew.
void retire_if_incomplete(const std::optional<Environment>& environment, Reporter& reporter);

// Finds the recipe's environment, or makes it. `fetch` must bring the given bundles into the cache.
Environment ensure_environment(const Recipe& recipe, const Cache& cache, Reporter& reporter,
                               const std::function<void(const std::vector<LockedBundle>&)>& fetch);

} // namespace envrun
