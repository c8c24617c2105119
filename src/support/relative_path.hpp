#pragma once

#include <optional>
#include <string>

namespace envrun {

// `path`, taken from `base` inside some tree, as a path from the top of that tree with no "." or ".." left.
// Nothing if it is absolute or climbs out of the tree.
std::optional<std::string> confined_path(std::string_view path, std::string_view base = {});

} // namespace envrun
