#pragma once

#include "host/cache.hpp"
#include "manifests/lock.hpp"

namespace envrun {

struct PackageFile {
    enum class Kind { file, link, folder };

    std::string path;
    Kind kind = Kind::file;
    // The text that stands for the prefix in this file, if any.
    std::string placeholder;
    bool is_binary = false;
    bool must_be_copied = false;
};

// A conda package in the cache, as its info folder describes it (CEP 34).
struct Package {
    [[nodiscard]] const std::string& name() const { return locked.name; }
    [[nodiscard]] bool has_file(std::string_view path) const;

    LockedBundle locked;
    Path folder;
    std::string index_json;
    std::string build;
    std::uint64_t build_number = 0;
    Strings dependency_names;
    bool is_noarch_python = false;
    std::string site_packages; // only Python itself may name it
    Strings entry_points;
    std::vector<PackageFile> files;
};

Package read_package(const LockedBundle& locked, const Cache& cache);

// Each comes after those that it depends on.
std::vector<Package> read_packages(const std::vector<LockedBundle>& bundles, const Cache& cache);

// Null if there is none of that name.
const Package* find_package(const std::vector<Package>& packages, std::string_view name);

// Writes conda-meta/, by which conda's tools and Numba tell what is installed.
void write_package_record(const Package& package, const Strings& installed_files, const Path& prefix);

} // namespace envrun
