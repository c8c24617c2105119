#pragma once

#include "cli/console.hpp"
#include "cli/invocation.hpp"
#include "host/settings.hpp"
#include "launcher/plan.hpp"

namespace envrun {

// What every command that has a manifest starts from.
struct Context {
    Context(Invocation given, Variables inherited, Console& output);

    // Becomes the invocation's program.
    [[noreturn]] void launch(Plan plan) const;

    Invocation invocation;
    Variables variables;
    Console& console;
    Settings settings;
    Cache cache;
    Project project;
};

} // namespace envrun
