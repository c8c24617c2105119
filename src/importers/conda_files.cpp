#include "importers/readers.hpp"

#include "fetch/address.hpp"
#include "importers/selectors.hpp"
#include "manifests/yaml.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

class EnvironmentFile {
public:
    EnvironmentFile(const std::string& bytes, Spec& spec) : lines_(text_lines(bytes)), spec_(spec) {}

    void read_channels(const Yaml& channels) {
        for (const Yaml& channel : channels.items()) {
            if (platform_of(channel)) {
                spec_.add_channel(channel.text());
            }
        }
    }

    void read_dependencies(const Yaml& dependencies) {
        for (const Yaml& item : dependencies.items()) {
            if (item.is_mapping()) {
                std::ranges::for_each(item.entries(), [&](const Yaml& section) { read_section(section); });
            } else if (const std::optional<std::string> platform = platform_of(item)) {
                spec_.add_conda(item.text(), *platform);
            }
        }
    }

private:
    // A comment that only looks like a selector selects nothing out.
    std::optional<std::string> platform_of(const Yaml& item, std::string_view selector = {}) {
        const auto line = static_cast<std::size_t>(item.line() - 1);
        try {
            return platform_selected_by(!selector.empty() || line >= lines_.size() ? selector
                                                                                   : selector_in(lines_[line]));
        } catch (const Error& error) {
            spec_.leave_out(fmt::format("the condition on line {}: {}", item.line(), error.what()));
            return "";
        }
    }

    void read_section(const Yaml& section) {
        const std::string key = lower_case(section.key());
        if (matches_glob(key, "sel(*)")) {
            if (const std::optional<std::string> platform = platform_of(section, tail(key, 3))) {
                spec_.add_conda(section.text(), *platform);
            }
        } else if (key != "pip") {
            spec_.leave_out(fmt::format("the item on line {}", section.line()));
        } else {
            std::ranges::for_each(section.items(), [&](const Yaml& line) { read_pip_line(line); });
        }
    }

    void read_pip_line(const Yaml& item) {
        const std::optional<std::string> platform = platform_of(item);
        std::string line = replace_all(item.text(), "-r file:", "-r ");
        if (platform && !platform->empty() && (line.starts_with('-') || contains(line, ";"))) {
            spec_.leave_out(fmt::format("the condition on line {}", item.line()));
        } else if (platform && !platform->empty()) {
            line += *platform == "win-64" ? " ; sys_platform == 'win32'" : " ; sys_platform == 'linux'";
        }
        if (platform) {
            spec_.add_pip(line, Path(spec_.file).parent_path());
        }
    }

    Strings lines_;
    Spec& spec_;
};

// By the header that conda writes, by its name, or by what pip has no form for.
bool is_condas_list(const std::string& bytes, const Strings& lines, const std::string& file) {
    return contains(join(text_lines(bytes), " "), "create --name <env> --file") ||
           matches_any_glob(lower_case(file_name_of(file)), "spec*file*:conda*") ||
           std::ranges::any_of(lines, [](const std::string& line) {
               return contains(head(line, line.find_first_of(" ;#[")), "::") ||
                      matches_any_glob(head(line, line.find_first_of(" ;#")), "*[build=*:*[version=*");
           });
}

} // namespace

void read_environment_file(const std::string& bytes, Spec& spec) {
    const std::vector<Yaml> entries = Yaml::parse(bytes, spec.file).entries();
    if (std::ranges::none_of(entries, [](const Yaml& entry) { return lower_case(entry.key()) == "dependencies"; })) {
        throw Error(spec.file + " is not a conda environment file", "it has no `dependencies`");
    }
    EnvironmentFile file(bytes, spec);
    for (const Yaml& entry : entries) {
        if (const std::string key = lower_case(entry.key()); key == "channels") {
            file.read_channels(entry);
        } else if (key == "variables") {
            spec.leave_out("`variables`; write those that the job needs under `env`");
        } else if (!matches_any_glob(key, "name:prefix:dependencies")) {
            spec.leave_out(fmt::format("`{}`", entry.key()));
        }
    }
    for (const Yaml& entry : entries) {
        if (lower_case(entry.key()) == "dependencies") {
            file.read_dependencies(entry);
        }
    }
}

void add_conda_address(std::string_view address, Spec& spec) {
    const std::string place(head(address, address.find('#')));
    const std::string file = decoded_file_name(replace_all(place, "\\", "/"));
    Strings parts = split(head(file, file.rfind(file.ends_with(".conda") ? ".conda" : ".tar.bz2")), '-');
    if (parts.size() < 3) {
        spec.leave_out(fmt::format("`{}`, which is not a package's file", file));
        return;
    }
    if (!place.starts_with("http")) {
        spec.leave_out(fmt::format("`{}`, which is a file of one machine", file));
        return;
    }
    spec.add_channel(folder_of(folder_of(place)));
    const std::string version_and_build = fmt::format("={}={}", parts[parts.size() - 2], parts.back());
    parts.resize(parts.size() - 2);
    spec.add_conda(join(parts, "-") + version_and_build);
}

void read_requirements_file(const std::string& bytes, Spec& spec) {
    Strings lines;
    for (const std::string& line : text_lines(bytes)) {
        if (!trim(line).empty() && !trim(line).starts_with('#')) {
            lines.emplace_back(trim(line));
        }
    }
    const auto fields_of = [](const std::string& line) { return split(line, '='); };
    const auto is_exported = [&](const std::string& line) {
        return fields_of(line).size() == 3 && !has(fields_of(line), "") &&
               line.find_first_of("<>!~; ") == std::string::npos;
    };
    if (has(lines, "@EXPLICIT")) {
        std::erase(lines, "@EXPLICIT");
        std::ranges::for_each(lines, [&](const std::string& line) { add_conda_address(line, spec); });
    } else if (!lines.empty() && (std::ranges::all_of(lines, is_exported) || is_condas_list(bytes, lines, spec.file))) {
        spec.leave_out("channels, which it does not name");
        for (const std::string& line : lines) {
            const Strings fields = fields_of(line);
            is_exported(line) && fields[2] == "pypi_0" ? spec.add_pip(fields[0] + "==" + fields[1])
                                                       : spec.add_conda(trim(head(line, line.find(" #"))));
        }
    } else {
        spec.add_pip("-r " + spec.file);
    }
}

} // namespace envrun
