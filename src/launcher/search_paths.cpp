#include "launcher/search_paths.hpp"

#include "shims/layout.hpp"

namespace envrun {
namespace {

constexpr std::string_view cleaned_variables[] = {
    "PATH",         "LD_LIBRARY_PATH", "LD_PRELOAD",        "CPATH",           "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH", "PYTHONPATH",      "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH",
};

void put_first(Variables& variables, const char* name, Strings entries) {
    const std::size_t pinned = entries.size();
    for (std::string& entry : split(lookup(variables, name), ':')) {
        if (!has(std::span(entries).first(pinned), entry)) {
            entries.push_back(std::move(entry));
        }
    }
    if (pinned > 0) {
        variables[name] = join(entries, ":");
    }
}

// Returns the entries that stand in for `folder` on PATH.
Strings keep_tools_of(const std::string& folder, Variables& variables, const Environment& environment,
                      const LaunchFacts& facts) {
    Strings stand_ins;
    for (const std::string& tool : facts.kept_tools_in(folder)) {
        stand_ins.push_back(environment.path(layout::host_tools) + "/" + tool);
    }
    if (!stand_ins.empty()) {
        std::string& folders = variables[std::string(layout::host_tools_variable)];
        folders.append(folders.empty() ? "" : ":").append(folder);
    }
    return stand_ins;
}

} // namespace

void remove_rivals(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    for (const std::string_view name : cleaned_variables) {
        const std::string_view value = lookup(variables, name);
        Strings kept;
        bool has_rival = false;
        for (std::string& entry : name == "LD_PRELOAD" ? words(value, ": ") : split(value, ':')) {
            if (!facts.is_rival(name, entry)) {
                kept.push_back(std::move(entry));
                continue;
            }
            has_rival = true;
            if (name == "PATH") {
                std::ranges::move(keep_tools_of(entry, variables, environment, facts), std::back_inserter(kept));
            }
        }
        if (has_rival && kept.empty()) {
            variables.erase(std::string(name));
        } else if (has_rival) {
            variables[std::string(name)] = join(kept, ":");
        }
    }
}

void put_pins_first(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    const std::string prefix = environment.path(layout::prefix);
    Strings programs;
    Strings packages;
    if (environment.has_toolkit() || !environment.compiler.empty()) {
        programs.push_back(environment.path(layout::shims));
    }
    if (!environment.cuda.empty()) {
        programs.push_back(environment.path(layout::toolkit) + "/bin");
    }
    if (!facts.layer_folder.empty()) {
        programs.push_back(facts.layer_folder + "/bin");
    }
    programs.push_back(prefix + "/bin");
    put_first(variables, "PATH", programs);

    if (environment.has_toolkit()) {
        Strings libraries = facts.wheel_library_folders;
        libraries.push_back(environment.path(layout::toolkit_libraries));
        if (!facts.driver_folder.empty()) {
            libraries.push_back(facts.driver_folder);
        }
        put_first(variables, "LD_LIBRARY_PATH", libraries);
        put_first(variables, "CPATH", {environment.path(layout::toolkit_headers)});
        Strings to_link{environment.path(layout::toolkit_libraries), environment.path(layout::toolkit_stubs)};
        if (!facts.driver_link_folder.empty()) {
            to_link.push_back(facts.driver_link_folder);
        }
        put_first(variables, "LIBRARY_PATH", to_link);
        packages.push_back(environment.path(layout::toolkit));
    }
    // A host compiler is not pointed at the packages' libraries: its programs would not find them again.
    if (!environment.compiler.empty()) {
        packages.push_back(prefix);
        put_first(variables, "PKG_CONFIG_PATH", {prefix + "/lib/pkgconfig", prefix + "/share/pkgconfig"});
    }
    put_first(variables, "CMAKE_PREFIX_PATH", packages);
}

std::string_view value_separator(std::string_view name) {
    return matches_any_glob(name, "*FLAGS:*_ARGS:*_OPTS:*_OPTIONS:XML_CATALOG_FILES") ? " " : ":";
}

} // namespace envrun
