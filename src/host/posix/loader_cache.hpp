#pragma once

#include "support/text.hpp"

namespace envrun {

// The files that /etc/ld.so.cache has for 64-bit programs under the wanted names, the loader's choice first.
Strings files_in_loader_cache(bool (*is_wanted)(std::string_view name));

} // namespace envrun
