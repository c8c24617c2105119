#pragma once

#include "shims/families.hpp"
#include "shims/guard/system.hpp"

#include <link.h>

// The two cases in which a toolkit library loads from outside the environment without the manifest asking:
// the wheels of a Python that envrun does not provide, and a profiler's own CUPTI.
namespace envrun::guard {

// `requester` is the path of the library that asked, or nothing for the program itself.
bool is_exempt(std::string_view path, Family family, std::string_view requester);

// Looks beside `requester` and along its RUNPATH, which LD_LIBRARY_PATH would otherwise outrank.
bool find_exempt_copy(std::string_view file_name, const char* requester, Text& into);

// Whether it is a wheel's library, and the DT_RPATH of one that may have loaded it names an exempt copy.
bool may_inherit_exempt_copy(std::string_view file_name, const link_map& requester);

// Says, once, that a wheel's CUDA or cuDNN is being loaded though another release is pinned.
void mention_differing_wheel(std::string_view path);

} // namespace envrun::guard
