// libexec/envrun/engine: everything that a warm launch does not need.

#include "cli/command_line.hpp"
#include "cli/workspace.hpp"
#include "fetch/transfers.hpp"
#include "host/helpers.hpp"
#include "support/descriptors.hpp"

int main(int count, char** given) {
    using namespace envrun;
    Console console;
    return console.report_errors([&] {
        Strings arguments = own_arguments(count, given);
        const Invocation invocation = parse_invocation(arguments);
        if (invocation.kind == Invocation::Kind::program) {
            const Context context(invocation, own_variables(), console);
            if (std::optional<Plan> plan = plan_with_new_layer(context)) {
                context.launch(*std::move(plan));
            }
            const Strings inherited = open_descriptors();
            Workspace workspace(context);
            Plan plan = workspace.make_plan();
            // libcurl expects an exit after that. The plan is stored by now, so a new start is a warm one.
            if (!on_windows && Transfers::has_abandoned_one()) {
                keep_on_exec_only(inherited);
                arguments.insert(arguments.begin(), front_program().string());
                replace_process(arguments, context.variables);
            }
            workspace.context().launch(std::move(plan));
        }
        return run_command(invocation, console);
    });
}
