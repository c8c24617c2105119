#pragma once

#include "support/files.hpp"

#include <map>

namespace envrun {

struct LockedBundle {
    bool operator==(const LockedBundle&) const = default;

    std::string name;
    std::string version;
    std::string source; // as the manifest names it; this machine's settings say where it is
    std::string path;   // within the source
    std::uint64_t size = 0;
    std::string sha256;
};

struct LockedPlatform {
    bool operator==(const LockedPlatform&) const = default;
    [[nodiscard]] const LockedBundle* find(std::string_view name) const;
    [[nodiscard]] std::uint64_t download_size() const;

    // What the manifest asked for when this was locked: see Manifest::requests_for.
    Strings requests;
    std::vector<LockedBundle> bundles; // sorted by name
};

using Lock = std::map<std::string, LockedPlatform, std::less<>>;

// `file` is only for messages.
Lock parse_lock(const std::string& bytes, const Path& file);
std::string format_lock(const Lock& lock);

// Whether these can be put into a path or an address as they are.
bool is_sha256(std::string_view text);
bool is_package_file_name(std::string_view text);

} // namespace envrun
