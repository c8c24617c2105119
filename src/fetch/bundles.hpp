#pragma once

#include "fetch/network.hpp"

namespace envrun {

struct BundleSource {
    std::string name;
    std::string address;
    std::uint64_t size = 0; // 0 if unknown
    std::string sha256;
    bool is_conda_package = true;
};

inline Path bundle_folder(const Cache& cache, const std::string& sha256) { return cache.bundles() / sha256; }

inline constexpr const char* bundle_file_list = ".envrun-files";

// The files and links that a bundle had when it was unpacked. Conda's packages have their own list.
Strings bundle_files(const Path& folder);

// For one file or folder on this machine, with no word to the user.
void add_local_bundle(const BundleSource& source, const Network& network);

// Downloads, verifies and unpacks all at once. A bundle appears in the cache only after its hash has matched;
// those that were finished before a failure stay.
void fetch_bundles(std::vector<BundleSource> sources, const Network& network);

} // namespace envrun
