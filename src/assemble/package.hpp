#pragma once

#include "assemble/recipe.hpp"
#include "host/cache.hpp"
#include "manifests/lock.hpp"

namespace envrun {

struct PackageFile {
    enum class Kind { file, link, folder };

    std::string path;
    // In the prefix, but site-packages/ and python-scripts/ stand for Python's folders in a noarch package.
    std::string destination;
    Kind kind = Kind::file;
    // The text that stands for the prefix in this file, if any.
    std::string placeholder{};
    bool is_binary = false;
    bool must_be_copied = false;
    // A wheel's script, which begins with "#!python".
    bool is_python_script = false;
};

// A bundle in the cache, in the terms of a conda package's info folder (CEP 34).
struct Package {
    enum class Kind { conda, wheel, toolkit, cudnn, other };

    [[nodiscard]] const std::string& name() const { return locked.name; }
    [[nodiscard]] bool has_file(std::string_view path) const;

    Kind kind = Kind::conda;
    LockedBundle locked;
    Path folder;
    std::string index_json;
    std::string build;
    std::uint64_t build_number = 0;
    Strings dependency_names;
    bool is_noarch_python = false;
    std::string site_packages; // of Python itself
    Strings entry_points;
    std::vector<PackageFile> files;
};

Package read_package(const LockedBundle& locked, const Cache& cache);

// In the order of installation: each conda package after those that it depends on, then archives, then wheels.
std::vector<Package> read_packages(const Recipe& recipe, const Cache& cache);

// Null if there is no conda package of that name.
const Package* find_package(const std::vector<Package>& packages, std::string_view name);

// Writes conda-meta/, by which conda's tools and Numba tell what is installed.
void write_package_record(const Package& package, const Strings& installed_files, const Path& prefix);

} // namespace envrun
