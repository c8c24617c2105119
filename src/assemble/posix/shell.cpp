#include "assemble/shell.hpp"

#include "shims/layout.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::chrono::minutes script_limit(30);

Outcome run_shell(const Strings& arguments, const Variables& variables) {
    Strings command{find_program("bash", system_variables({})).value_or("/bin/sh").string()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_captured(command, variables, script_limit);
}

} // namespace

const ShellLanguage shell_language{"bin/.{0}-{1}-link.sh", "*.sh"};

Variables script_variables(const Environment& environment) {
    const std::string prefix = environment.path(layout::prefix);
    return {{"PATH", fmt::format("{}/bin:{}", prefix, system_variables({})["PATH"])}, {"CONDA_PREFIX", prefix}};
}

Outcome run_script(const Path& script, const Variables& variables) {
    return run_shell({"-c", R"(umask 022; . "$0")", script}, variables);
}

Variables source_scripts(const Strings& scripts, const Variables& before) {
    Strings arguments{"-c", R"(for envrun_script; do set --; . "$envrun_script" >&2; done; exec /usr/bin/env -0)",
                      "activate"};
    arguments.insert(arguments.end(), scripts.begin(), scripts.end());
    const Outcome outcome = run_shell(arguments, before);
    if (outcome.status != 0 || outcome.output.empty()) {
        throw Error("an activation script stopped the shell", outcome.failure(), "they are " + listing(scripts));
    }
    Variables after;
    for (std::string_view rest = outcome.output; !rest.empty();) {
        std::string_view value = take_field(rest, '\0');
        const std::string_view name = take_field(value, '=');
        after.emplace(name, value);
    }
    return after;
}

} // namespace envrun
