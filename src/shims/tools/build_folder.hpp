#pragma once

#include <string>

namespace envrun::shim {

// A build folder records compilers and library folders when it is configured. Returns why this call comes from
// one that would mix other pins with the job's; nothing if it does not.
std::string stale_build_folder(const std::string& root, bool is_cmake_nvcc_call);

// Empty if it cannot be read.
std::string read_start_of(const std::string& path);

} // namespace envrun::shim
