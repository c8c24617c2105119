#pragma once

#include "fetch/network.hpp"

namespace envrun {

// A small file or page, whole. Throws if it cannot be had.
std::string read_document(const std::string& address, const Network& network);

} // namespace envrun
