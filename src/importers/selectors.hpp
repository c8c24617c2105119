#pragma once

#include <optional>
#include <string>

namespace envrun {

// The platform that a selector such as `linux and not aarch64` (CEP 24) leaves: empty for both, and nothing for
// neither.
std::optional<std::string> platform_selected_by(std::string_view expression);

// What stands in the brackets of a line's comment `# [...]`; empty if it has none.
std::string_view selector_in(std::string_view line);

} // namespace envrun
