#include "assemble/relocation.hpp"

#include "host/helpers.hpp"
#include "shims/layout.hpp"

#include <fmt/format.h>

namespace envrun {

namespace {

// pip's launcher for a script is a program, a #! line and a ZIP file. Any other file comes back as it is.
std::string with_launcher_python(std::string launcher, std::string_view old_folder, const std::string& folder) {
    const std::size_t at = launcher.rfind(old_folder);
    const std::size_t line = launcher.rfind("#!", at);
    const std::size_t end = launcher.find("\nPK\3\4", at);
    if (at != std::string::npos && line != std::string::npos && at - line <= 3 && end != std::string::npos) {
        const std::string rest = replace_all(tail(head(launcher, end), at + old_folder.size()), "\"", "");
        const std::size_t space = rest.find(' ');
        launcher.replace(line, end - line, fmt::format("#!\"{}{}\"{}", folder, head(rest, space), tail(rest, space)));
    }
    return launcher;
}

} // namespace

// Other binaries find their folder at run time, so conda leaves them alone too.
bool needs_relocation(const PackageFile& file) {
    return !file.placeholder.empty() && (!file.is_binary || matches_any_file_glob(file.destination, "Scripts/*.exe"));
}

void relocate(const File& original, const PackageFile& file, const std::string& prefix, const File& copy) {
    const std::string content = original.read_all();
    if ((content.starts_with("MZ") && content.find('\0') != std::string::npos) || file.is_binary) {
        copy.write_at(0, with_launcher_python(content, file.placeholder, prefix));
    } else {
        // With slashes, since a backslash would begin an escape in the strings of most languages.
        copy.write_at(0, replace_all(content, file.placeholder, replace_all(prefix, "\\", "/")));
    }
}

std::string shebang(const std::string& interpreter, std::string_view options) {
    return fmt::format("#!\"{}\"{}", interpreter, options);
}

std::vector<std::pair<std::string, std::string>> script_files(const std::string& name, std::string text) {
    return {{name + "-script.py", std::move(text)}, {name + ".exe", read_file(helper_file(layout::shim))}};
}

} // namespace envrun
