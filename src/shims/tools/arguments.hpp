#pragma once

#include <string>
#include <vector>

// How a shim rewrites the command line of a compiler.
namespace envrun::shim {

using Arguments = std::vector<std::string>;

struct Pins {
    std::string root;
    bool cuda = false;
    bool cudnn = false;
    bool compiler = false;
    bool compiler_is_clang = false;
    bool allows_host_libraries = false;
};

// For gcc, clang and their kin.
Arguments compiler_arguments(const Arguments& given, const Pins& pins);
Arguments nvcc_arguments(const Arguments& given, const Pins& pins);

} // namespace envrun::shim
