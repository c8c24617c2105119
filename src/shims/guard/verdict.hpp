#pragma once

#include <link.h>

namespace envrun::guard {

// For a library that is asked for by name: the file that must answer, or null to let the loader search.
const char* choose_for_name(const char* name, const link_map& requester);

// For a file that the loader is about to open: null to let it, else what to open in its place. A refusal is
// a path that does not exist, which the loader reports as "not found" under the library's name.
const char* replace_candidate(const char* path, const char* requester);

// The same for a path that the program itself gave, with its tokens expanded.
const char* replace_given_path(const char* path, const char* requester);

} // namespace envrun::guard
