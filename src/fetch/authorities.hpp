#pragma once

#include "support/process.hpp"

namespace envrun {

// Whose certificates are trusted, by the variables that the curl program reads. All is empty on Windows, which has its
// own store.
struct Authorities {
    explicit Authorities(const Variables& variables);

    std::string file;
    std::string folder;
    std::string file_for_proxies;
};

} // namespace envrun
