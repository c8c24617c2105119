#pragma once

#include "support/text.hpp"

#include <map>

// What envrun knows about frameworks from PyPI. A version that these tables lack is allowed.
namespace envrun {

// What would meet in one process.
struct Stack {
    // Of the pinned toolkit and cuDNN; empty where there is none, and "8" where only that much is known.
    std::string cuda;
    std::string cudnn;
    // Versions by normalized name.
    std::map<std::string, std::string> wheels;
    // "cuda" and "cudnn", if only a wheel brought them. Another framework may then be meant for the CPU.
    Strings from_wheels{};
};

// Throws, naming the pins that would work, if a wheel cannot run with the pins or with another wheel.
void check_stack(const Stack& stack);

// NAME=value, for the variables that an installed framework needs and the user has not set.
Strings framework_defaults(const Strings& package_names);

} // namespace envrun
