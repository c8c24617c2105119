#pragma once

#include "shims/guard/system.hpp"

namespace envrun::guard {

// Sets `into` to `path` as the loader will read it. `requester` is the path of the library that asked, or nothing for
// the program itself.
void expand_tokens(std::string_view path, std::string_view requester, Text& into);

} // namespace envrun::guard
