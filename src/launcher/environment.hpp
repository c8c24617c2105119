#pragma once

#include "support/records.hpp"

namespace envrun {

// What a launch needs to know about an assembled environment. It holds nothing of any project or machine.
struct Environment {
    static Environment from(const Records& records);
    void add_to(Records& records) const;

    [[nodiscard]] std::string path(std::string_view inside) const;
    [[nodiscard]] bool has_toolkit() const { return !cuda.empty() || !cudnn.empty(); }
    [[nodiscard]] bool has_nvcc() const { return !nvcc_archs.empty(); }
    [[nodiscard]] bool has_libdevice() const { return has(key_files, "toolkit/nvvm/libdevice"); }
    // A quick look at the key files, for a cache that was purged or half deleted.
    [[nodiscard]] bool is_intact() const;

    std::string root;
    // The pinned releases; empty where the host's is used.
    std::string cuda;
    std::string cudnn;
    std::string python;
    std::string compiler; // gcc or clang
    Strings nvcc_archs;   // "50", "52", ...
    // What the packages' activation does, as NAME=value.
    Strings set_variables;
    Strings prepended_variables;
    Strings default_variables;
    Strings wheels;           // the Python projects, as NAME=VERSION
    Strings pins_from_wheels; // "cuda", "cudnn"
    Strings key_files;        // relative to the root
};

} // namespace envrun
