#pragma once

#include "support/text.hpp"

namespace envrun {

// None on Windows, where a child gets only the handles that it is given.
Strings open_descriptors();

// So that no program which this one becomes has any but those.
void keep_on_exec_only(const Strings& descriptors);

} // namespace envrun
