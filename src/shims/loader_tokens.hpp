#pragma once

#include <string_view>

namespace envrun {

// What ld.so puts for a token in a path, by distribution and processor. It tells nobody which, so the first that leads
// to something is taken.
inline constexpr std::string_view values_of_lib_token[] = {"lib/x86_64-linux-gnu", "lib64", "lib"};
inline constexpr std::string_view values_of_platform_token[] = {"haswell", "x86_64", "xeon_phi"};

} // namespace envrun
