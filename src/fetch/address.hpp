#pragma once

#include "support/files.hpp"

namespace envrun {

// To be called before any function of libcurl's. A run that needs none is spared its cost.
void start_libcurl();

// The file that a file:// address or a plain path stands for; nothing for an address on a network.
std::optional<Path> local_path_of(const std::string& address);

std::string file_address(const Path& absolute);

// The last part of its path, without percent-encoding.
std::string decoded_file_name(const std::string& address);

// "https://example.org:8443": in lower case, with no user and no default port.
std::string origin_of(std::string_view address);

// `address`, with the user and password of `other` if both are of one origin.
std::string with_user_of(std::string_view other, const std::string& address);

// What `reference` means in a document at `base`, with no slash at its end.
std::string resolved_address(const std::string& base, const std::string& reference);

// For messages: without a password, a conda token or a query.
std::string displayed(const std::string& address);

} // namespace envrun
