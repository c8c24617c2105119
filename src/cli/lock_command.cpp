#include "cli/commands.hpp"

namespace envrun {

void lock_command(Workspace& workspace, LockOptions options) {
    options.every_platform = true;
    const bool has_changed = workspace.update_lock(options);
    workspace.check_named_gpus();
    const Context& context = workspace.context();
    const std::string file = context.project.lock_file.string();
    context.console.note(has_changed ? "wrote " + file : file + " is up to date");
}

} // namespace envrun
