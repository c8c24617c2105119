#pragma once

#include "launcher/environment.hpp"
#include "support/process.hpp"

// bash or cmd.exe, for the scripts that packages bring.
namespace envrun {

struct ShellLanguage {
    // Within a package; {0} is its name, and {1} is pre or post.
    std::string_view link_script;
    // A pattern for its name.
    std::string_view activation_script;
};

extern const ShellLanguage shell_language;

// The environment's programs and the system's, and nothing of the user's.
Variables script_variables(const Environment& environment);

Outcome run_script(const Path& script, const Variables& variables);

// The variables that the scripts leave, when one shell runs them in turn.
Variables source_scripts(const Strings& scripts, const Variables& before);

} // namespace envrun
