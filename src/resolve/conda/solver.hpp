#pragma once

#include "resolve/conda/catalogue.hpp"
#include "resolve/conda/request.hpp"

namespace envrun {

// What the last lock had.
struct Previous {
    // These move only if they must.
    std::vector<LockedBundle> kept;
    // These move as far as they can.
    Strings updated;
};

// Sorted by name; nothing if the goal cannot be met.
std::optional<std::vector<LockedBundle>> solve(Catalogue& catalogue, const Goal& goal, const Previous& previous = {});

struct Conflict {
    // They cannot all hold, but any fewer of them can.
    std::vector<Request> requests;
    std::string reason;
};

// For a goal that cannot be met.
Conflict find_conflict(Catalogue& catalogue, const Goal& goal);

} // namespace envrun
