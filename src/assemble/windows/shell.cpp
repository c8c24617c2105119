#include "assemble/shell.hpp"

#include "shims/layout.hpp"
#include "support/windows/batch_file.hpp"

namespace envrun {

const ShellLanguage shell_language{"Scripts/.{0}-{1}-link.bat", "*.bat"};

Variables script_variables(const Environment& environment) {
    Variables variables = system_variables(own_variables());
    variables["PATH"].insert(0, join(environment.program_folders(), ";") + ";");
    variables["CONDA_PREFIX"] = environment.path(layout::prefix);
    return variables;
}

Outcome run_script(const Path& script, const Variables& variables) {
    return run_captured({script.string()}, variables, std::chrono::minutes(30));
}

Variables source_scripts(const Strings& scripts, const Variables& before) {
    Variables variables = before;
    for (const std::string& script : scripts) {
        variables = windows::variables_after(script, "", variables);
    }
    return variables;
}

} // namespace envrun
