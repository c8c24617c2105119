#pragma once

#include "launcher/job_variables.hpp"

// The variables that are lists: PATH, LD_LIBRARY_PATH and their kin.
namespace envrun {

// Profilers and envrun itself stay reachable when their folder leaves PATH.
void remove_rivals(Variables& variables, const Environment& environment, const LaunchFacts& facts);

void put_pins_first(Variables& variables, const Environment& environment, const LaunchFacts& facts);

} // namespace envrun
