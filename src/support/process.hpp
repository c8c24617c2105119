#pragma once

#include "support/files.hpp"

#include <chrono>
#include <map>

namespace envrun {

using Variables = std::map<std::string, std::string, std::less<>>;

Variables own_variables();
// Also for the libraries in this process that read variables.
void set_own_variables(const Variables& variables);
// Empty if it is not set.
std::string_view lookup(const Variables& variables, std::string_view name);

Path own_executable();
// The first match along the PATH of `variables`.
std::optional<Path> find_program(std::string_view name, const Variables& variables);

struct Outcome {
    // 0 for success; 128 plus the number of a signal that ended it.
    int status = 0;
    std::string output;
    std::string errors;
};

// Runs `command`, whose first word is a path, with no input, and kills it at the time limit.
Outcome run_captured(const Strings& command, const Variables& variables, std::chrono::seconds limit);

// Becomes `command`, searching the PATH of `variables` as a shell would.
[[noreturn]] void replace_process(const Strings& command, const Variables& variables);

// The width of the terminal that standard error goes to; nothing if it goes elsewhere.
std::optional<std::size_t> terminal_width();

} // namespace envrun
