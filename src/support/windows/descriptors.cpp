#include "support/descriptors.hpp"

namespace envrun {

Strings open_descriptors() { return {}; }

void keep_on_exec_only(const Strings& /*descriptors*/) {}

} // namespace envrun
