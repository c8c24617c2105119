#pragma once

#include "host/cache.hpp"
#include "support/process.hpp"
#include "support/reporter.hpp"

namespace envrun {

// What every download needs.
struct Network {
    const Cache& cache;
    const Variables& variables;
    bool offline;
    Reporter& reporter;
};

} // namespace envrun
