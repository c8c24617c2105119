#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace envrun {

struct Progress {
    std::string name;
    std::uint64_t done = 0;
    std::uint64_t total = 0; // 0 when unknown
};

// How long work tells the user about itself; only cli/ prints. One thread calls it at a time.
class Reporter {
public:
    virtual ~Reporter() = default;
    virtual void note(const std::string& line) = 0;
    // The whole first, then the parts under way; an empty list when the work is over.
    virtual void show(const std::vector<Progress>& bars) = 0;
};

} // namespace envrun
