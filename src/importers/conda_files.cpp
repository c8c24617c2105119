#include "importers/readers.hpp"

#include "fetch/address.hpp"
#include "importers/selectors.hpp"
#include "manifests/match_spec.hpp"
#include "manifests/yaml.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// What an environment file asks for on one platform.
struct Section {
    Section(const Strings& lines, std::string_view platform, Spec& spec) {
        Strings unread;
        const Yaml root = Yaml::parse(lines_for(platform, lines, unread), spec.file);
        for (const std::string& line : unread) {
            spec.leave_out(fmt::format("the comment on line {}, which is no selector that envrun knows", line));
        }
        for (const Yaml& entry : root.entries()) {
            if (const std::string key = lower_case(entry.key()); key == "channels") {
                channels = entry.texts();
            } else if (key == "dependencies") {
                has_dependencies = true;
                std::ranges::for_each(entry.items(), [&](const Yaml& item) { add(item, platform, spec); });
            } else if (key == "variables") {
                spec.leave_out("`variables`; write those that the job needs under `env`");
            } else if (key != "name" && key != "prefix") {
                spec.leave_out(fmt::format("`{}`", entry.key()));
            }
        }
    }

    void add(const Yaml& item, std::string_view platform, Spec& spec) {
        if (!item.is_mapping()) {
            conda.push_back(item.text());
            return;
        }
        for (const Yaml& part : item.entries()) {
            if (const std::string key = lower_case(part.key()); key == "pip") {
                std::ranges::move(part.texts(), std::back_inserter(pip));
            } else if (!matches_any_glob(key, "sel(linux):sel(unix):sel(win):sel(osx)")) {
                spec.leave_out(fmt::format("the item on line {}", part.line()));
            } else if (selects(tail(key, 3), platform)) {
                conda.push_back(part.text());
            }
        }
    }

    bool has_dependencies = false;
    Strings channels;
    Strings conda;
    Strings pip;
};

// Each with the platform that it is for alone, if it is.
std::vector<Written> merged(const Strings& on_linux, const Strings& on_win) {
    std::vector<Written> items;
    for (const std::string& text : on_linux) {
        items.push_back({text, 0, has(on_win, text) ? "" : "linux-64"});
    }
    for (const std::string& text : on_win) {
        if (!has(on_linux, text)) {
            items.push_back({text, 0, "win-64"});
        }
    }
    return items;
}

void add_pip_item(const Written& item, Spec& spec) {
    std::string line = replace_all(item.text, "-r file:", "-r ");
    if (!item.platform.empty() && (line.starts_with('-') || contains(line, ";"))) {
        spec.leave_out(fmt::format("that one of its pip lines is for {} alone", item.platform));
    } else if (!item.platform.empty()) {
        line += item.platform == "win-64" ? " ; sys_platform == 'win32'" : " ; sys_platform == 'linux'";
    }
    // conda runs pip in the file's folder.
    const Path folder = Path(spec.file).parent_path();
    if (!folder.empty() && matches_any_glob(line, ".*:-e .*:--editable .*")) {
        line.insert(line.find('.'), "./" + folder.generic_string() + "/");
    }
    spec.add_pip(line, folder);
}

void read_conda_address(std::string_view address, Spec& spec, std::vector<ExactPackage>& packages) {
    const std::string place(head(address, address.find_first_of("#?")));
    const std::string file = decoded_file_name(replace_all(place, "\\", "/"));
    Strings parts = split(head(file, file.rfind(file.ends_with(".conda") ? ".conda" : ".tar.bz2")), '-');
    if (parts.size() < 3) {
        spec.leave_out(fmt::format("`{}`, which is not a package's file", file));
    } else if (!is_web_address(place)) {
        spec.leave_out(fmt::format("`{}`, which is a file of one machine", file));
    } else if (!is_subdir(file_name_of(folder_of(place)))) {
        spec.leave_out(fmt::format("`{}`, which lies in no channel", file));
    } else {
        const std::string version_and_build = fmt::format("={}={}", parts[parts.size() - 2], parts.back());
        parts.resize(parts.size() - 2);
        packages.push_back({std::string(folder_of(place)), join(parts, "-") + version_and_build});
    }
}

// A form that pip does not have. A single = alone is no sign, being a common slip there.
bool is_condas_line(const std::string& line) {
    const std::string_view text = trim(head(line, line.find_first_of(";#")));
    if (contains(text, "://") || text.starts_with('-') || contains(text, " --") || text.starts_with('.') ||
        contains(text, "\\")) {
        return false;
    }
    try {
        const MatchSpec spec(text);
        const std::string& version = spec.version_text();
        return !spec.channel().empty() || !spec.build_text().empty() || contains(version, "|") ||
               (!version.empty() && version.find_first_of("=<>!~(") != 0) || matches_glob(text, "*[*=*]");
    } catch (const Error&) {
        return false;
    }
}

bool is_condas_list(const std::string& bytes, const Strings& lines, const std::string& file) {
    return matches_any_glob(lower_case(file_name_of(file)), "*spec*file*:conda*") ||
           std::ranges::any_of(lines, is_condas_line) ||
           std::ranges::any_of(text_lines(bytes), [](const std::string& line) {
               return contains(line, "create --name <env> --file") ||
                      (line.starts_with("# platform:") && is_subdir(trim(tail(line, line.find(':') + 1))));
           });
}

} // namespace

void read_environment_file(const std::string& bytes, Spec& spec) {
    const Strings lines = text_lines(bytes);
    const Section on_linux(lines, "linux-64", spec);
    const Section on_win(lines, "win-64", spec);
    if (!on_linux.has_dependencies && !on_win.has_dependencies) {
        throw Error(spec.file + " is not a conda environment file", "it has no `dependencies`");
    }
    for (const Written& channel : merged(on_linux.channels, on_win.channels)) {
        if (const std::string name = spec.add_channel(channel.text).value_or("");
            !name.empty() && !channel.platform.empty()) {
            spec.leave_out(fmt::format("that the channel {} is for {} alone", name, channel.platform));
        }
    }
    for (const Written& item : merged(on_linux.conda, on_win.conda)) {
        spec.add_conda(item.text, item.platform);
    }
    for (const Written& item : merged(on_linux.pip, on_win.pip)) {
        add_pip_item(item, spec);
    }
}

void read_requirements_file(const std::string& bytes, Spec& spec) {
    Strings lines;
    for (const std::string& line : text_lines(bytes)) {
        if (!trim(line).empty() && !trim(line).starts_with('#')) {
            lines.emplace_back(trim(line));
        }
    }
    if (has(lines, "@EXPLICIT")) {
        std::erase(lines, "@EXPLICIT");
        std::vector<ExactPackage> packages;
        std::ranges::for_each(lines, [&](const std::string& line) { read_conda_address(line, spec, packages); });
        spec.add_exact(packages);
        if (contains(bytes, "\n# pip ")) {
            spec.leave_out("the pip packages in its comments");
        }
    } else if (!lines.empty() && is_condas_list(bytes, lines, spec.file)) {
        spec.leave_out("channels, which it does not name");
        for (const std::string& line : lines) {
            const Strings fields = split(line, '=');
            fields.size() == 3 && fields[2] == "pypi_0" ? spec.add_pip(fields[0] + "==" + fields[1])
                                                        : spec.add_conda(trim(head(line, line.find(" #"))));
        }
    } else {
        spec.add_pip("-r " + spec.file);
    }
}

} // namespace envrun
