#include "cli/commands.hpp"

namespace envrun {

void fetch_command(Workspace& workspace) {
    const Plan plan = workspace.make_plan(/*checks_every_file=*/true);
    workspace.context().console.note("the environment is ready in " + plan.environment.root);
}

} // namespace envrun
