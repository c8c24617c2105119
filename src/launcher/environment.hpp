#pragma once

#include "support/records.hpp"

namespace envrun {

// What some scripts do to the variables, as NAME=value.
struct Activation {
    static constexpr std::string_view inherited_value = "\1";

    Strings set_variables;
    Strings prepended_variables;
    Strings default_variables;
    // For one that is set already: its new value, with `inherited_value` where the old one goes.
    Strings extended_variables;
};

// What a launch needs to know about an assembled environment. It holds nothing of any project or machine.
struct Environment : Activation {
    static Environment from(const Records& records);
    void add_to(Records& records) const;

    [[nodiscard]] std::string path(std::string_view inside) const;
    // Those of the prefix, in the order of PATH.
    [[nodiscard]] Strings program_folders() const;
    // "3.13t" for a free-threaded one.
    [[nodiscard]] std::string python_with_abi() const {
        return contains(site_packages, python + "t/") ? python + "t" : python;
    }
    [[nodiscard]] bool has_toolkit() const { return !cuda.empty() || !cudnn.empty(); }
    [[nodiscard]] bool has_nvcc() const { return !nvcc_archs.empty(); }
    [[nodiscard]] bool has_libdevice() const { return has(key_files, "toolkit/nvvm/libdevice"); }
    // A quick look at the key files, for a cache that was purged or half deleted.
    [[nodiscard]] bool is_intact() const;

    // Whether no power cut can have come between writing its files and now.
    [[nodiscard]] bool is_settled() const;

    std::string root;
    // The machine's boot in which it was made, unless its files are known to have reached the disk.
    std::string boot;
    // The pinned releases; empty where the host's is used.
    std::string cuda;
    std::string cudnn;
    std::string python;
    std::string site_packages; // within the prefix
    std::string compiler;      // gcc, clang or msvc
    Strings nvcc_archs;        // "50", "52", ...

    Strings wheels;           // the Python projects, as NAME=VERSION
    Strings pins_from_wheels; // "cuda", "cudnn"
    Strings key_files;        // relative to the root
};

} // namespace envrun
