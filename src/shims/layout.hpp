#pragma once

#include <string_view>

// The names inside an assembled environment. Code that runs in a job finds the environment from its own
// path, so this is all that it shares with the code that assembles one.
namespace envrun::layout {

inline constexpr std::string_view prefix = "prefix";
inline constexpr std::string_view toolkit = "toolkit";
inline constexpr std::string_view toolkit_libraries = "toolkit/lib64";
inline constexpr std::string_view toolkit_stubs = "toolkit/lib64/stubs";
inline constexpr std::string_view toolkit_headers = "toolkit/include";
inline constexpr std::string_view nvcc_shim = "toolkit/bin/nvcc";
inline constexpr std::string_view nvcc_program = "toolkit/bin/nvcc-pinned";
inline constexpr std::string_view shims = "shims";
// Links to the multiarch half of the headers of Debian's Pythons.
inline constexpr std::string_view host_headers = "host-headers";
inline constexpr std::string_view host_tools = "host-tools";
inline constexpr std::string_view guard = "envrun-guard.so";

// Lines of `key=value`: `cuda`, `cudnn`, `python` and `compiler` give the pinned versions, and a compiler shim's name
// gives its program, relative to the environment.
inline constexpr std::string_view pins_file = "pins.conf";

// Colon-separated patterns, from the manifest's `host.libraries`.
inline constexpr std::string_view host_libraries_variable = "ENVRUN_HOST_LIBRARIES";
// The project's layer, which the guard counts as part of the environment.
inline constexpr std::string_view layer_variable = "ENVRUN_LAYER";
// The folders that left PATH but hold one of `kept_host_tools`.
inline constexpr std::string_view host_tools_variable = "ENVRUN_HOST_TOOLS";

inline constexpr std::string_view kept_host_tools[] = {"nsys", "ncu", "cuda-gdb", "compute-sanitizer", "envrun"};

} // namespace envrun::layout
