#pragma once

#include "support/files.hpp"

namespace envrun {

// The file that a file:// address or a plain path stands for; nothing for an address on a network.
std::optional<Path> local_path_of(const std::string& address);

std::string file_address(const Path& absolute);

// The last part of its path, without percent-encoding.
std::string decoded_file_name(const std::string& address);

// For messages: without a password, a conda token or a query.
std::string displayed(const std::string& address);

} // namespace envrun
