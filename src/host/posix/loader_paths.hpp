#pragma once

#include "support/text.hpp"

namespace envrun {

// With $LIB and $PLATFORM filled in, and each `..` taken through the links before it. Empty if it has $ORIGIN, which
// is another folder for each program.
std::string as_the_loader_reads(std::string_view path);

// Where it looks last.
Strings default_library_folders();

// False too for a library of another kind of machine, which it passes over.
bool is_loadable(const std::string& file);

} // namespace envrun
