#pragma once

#include "support/files.hpp"

#include <map>

namespace envrun {

struct LockedBundle {
    bool operator==(const LockedBundle&) const = default;

    std::string name;
    std::string version;
    std::string source;     // as the manifest names it; this machine's settings say where it is
    std::string path;       // within the source
    std::uint64_t size = 0; // 0 where the source does not say
    std::string sha256;
    // Of a Python whose channel says where its packages go (CEP 17).
    std::string site_packages{};
};

struct LockedPlatform {
    bool operator==(const LockedPlatform&) const = default;
    // Among the conda packages.
    [[nodiscard]] const LockedBundle* find(std::string_view name) const;

    [[nodiscard]] std::vector<LockedBundle> all() const;
    // Of the toolkit and cuDNN from conda or NVIDIA; empty where there is none.
    [[nodiscard]] std::string cuda_release() const;
    [[nodiscard]] std::string cudnn_version() const;

    // What the manifest asked for when this was locked: see Manifest::requests_for.
    Strings requests;
    // Each is sorted by name.
    std::vector<LockedBundle> bundles;  // conda packages
    std::vector<LockedBundle> archives; // NVIDIA's, and the manifest's `bundles`
    std::vector<LockedBundle> pip;
};

// The kinds of entry under `pip`. What is none of these is a source archive.
bool is_wheel(const LockedBundle& bundle);
bool is_local_project(const LockedBundle& bundle);

struct GitPlace {
    std::string address;
    std::string commit;
    std::string subdirectory;
    std::string revision; // the branch or tag that was asked for
};
std::optional<GitPlace> git_place_of(const LockedBundle& bundle);

using Lock = std::map<std::string, LockedPlatform, std::less<>>;

// `file` is only for messages.
Lock parse_lock(const std::string& bytes, const Path& file);
std::string format_lock(const Lock& lock);

// Whether these can be put into a path or an address as they are.
bool is_sha256(std::string_view text);
bool is_package_file_name(std::string_view text);
bool is_safe_path(std::string_view text);

} // namespace envrun
