#pragma once

#include "fetch/network.hpp"

namespace envrun {

struct BundleSource {
    std::string name;
    std::string address;
    std::uint64_t size = 0;
    std::string sha256;
};

inline Path bundle_folder(const Cache& cache, const std::string& sha256) { return cache.bundles() / sha256; }

// Downloads, verifies and unpacks all at once. A bundle appears in the cache only after its hash has matched;
// those that were finished before a failure stay.
void fetch_bundles(std::vector<BundleSource> sources, const Network& network);

} // namespace envrun
