#pragma once

#include "cli/workspace.hpp"

namespace envrun {

void lock_command(Workspace& workspace, LockOptions options);
void fetch_command(Workspace& workspace);
void info_command(const Workspace& workspace, bool as_json);

} // namespace envrun
