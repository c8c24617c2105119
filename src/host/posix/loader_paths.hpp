#pragma once

#include "support/text.hpp"

namespace envrun {

// With $LIB and $PLATFORM filled in, and each `..` taken through the links before it. $ORIGIN stays.
std::string as_the_loader_reads(std::string_view path);

// Where it looks last.
Strings default_library_folders();

// False too for a 32-bit library, which it passes over.
bool is_loadable(const std::string& file);

} // namespace envrun
