#pragma once

#include "host/cache.hpp"
#include "support/error.hpp"
#include "support/records.hpp"

namespace envrun {

// Facts that are slow to find, kept under a name that changes when they may have. Nodes share a cache, so
// the name must describe the machine. With a cache that cannot be written they are found again each time.
template <class Find> Records remembered(const Cache& cache, const std::string& name, const Find& find) {
    const Path file = cache.host_facts() / name;
    if (std::optional<Records> stored = Records::load(file)) {
        return *std::move(stored);
    }
    Records facts = find();
    try {
        facts.store(file);
    } catch (const Error&) {
        return facts;
    }
    return facts;
}

} // namespace envrun
