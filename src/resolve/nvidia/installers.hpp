#pragma once

#include <span>
#include <string_view>

namespace envrun {

// A file of NVIDIA's for x86-64 Linux from before there were indexes.
struct Installer {
    std::string_view product; // cuda or cudnn
    std::string_view version;
    std::string_view cuda; // that a cuDNN was built for
    std::string_view path;
    std::string_view sha256;
};

std::span<const Installer> nvidia_installers();

} // namespace envrun
