#pragma once

#include "support/text.hpp"

// The conditions of an environment file (CEP 24), such as `linux and not aarch64`.
namespace envrun {

// Throws if it is no selector.
bool selects(std::string_view expression, std::string_view platform);

// The file with each line blanked, and all that stands under it, whose comment `# [...]` rules the platform out. The
// numbers of the lines whose comment only looks like a selector are added to `unread`.
std::string lines_for(std::string_view platform, const Strings& lines, Strings& unread);

} // namespace envrun
