#include "assemble/entry_points.hpp"

#include "assemble/relocation.hpp"
#include "manifests/job_options.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

bool is_python_name(std::string_view dotted) {
    // It may have the letters of any script.
    std::string in_ascii(dotted);
    std::ranges::replace_if(
        in_ascii, [](char c) { return static_cast<unsigned char>(c) > 127; }, 'x');
    return !dotted.empty() && std::ranges::all_of(split(in_ascii, '.'), is_variable_name);
}

} // namespace

Strings entry_points_in(const Path& dist_info) {
    const std::string text = read_file_if_present(dist_info / "entry_points.txt").value_or("");
    Strings entry_points;
    bool is_in_scripts = false;
    for (const std::string& line : words(text, "\r\n")) {
        if (trim(line).starts_with('[')) {
            is_in_scripts = trim(line) == "[console_scripts]" || trim(line) == "[gui_scripts]";
        } else if (is_in_scripts && contains(line, "=") && !trim(line).starts_with('#')) {
            entry_points.push_back(line);
        }
    }
    return entry_points;
}

std::string with_interpreter(const std::string& script, const std::string& python) {
    return script.starts_with("#!python") ? with_header(shebang(python, ""), tail(script, script.find('\n'))) : script;
}

std::pair<std::string, std::string> entry_point_script(std::string_view entry_point, const std::string& python) {
    std::string_view rest = entry_point;
    const std::string name(trim(take_field(rest, '=')));
    const std::string_view module = trim(take_field(rest, ':'));
    const std::string_view function = trim(take_field(rest, '['));
    if (name.empty() || name.find_first_of("/\\:") != std::string::npos || name.starts_with('.') ||
        !is_python_name(module) || !is_python_name(function)) {
        throw Error(fmt::format("its entry point `{}` is not of the form `name = module:function`", entry_point));
    }
    return {name,
            fmt::format("{}\nimport sys\n\nfrom {} import {}\n\nif __name__ == \"__main__\":\n    sys.exit({}())\n",
                        shebang(python, ""), module, head(function, function.find('.')), function)};
}

} // namespace envrun
