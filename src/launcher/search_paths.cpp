#include "launcher/search_paths.hpp"

#include "launcher/platform_rules.hpp"
#include "shims/layout.hpp"

namespace envrun {
namespace {

void put_first(Variables& variables, const char* name, Strings entries) {
    const std::size_t pinned = entries.size();
    for (std::string& entry : split(lookup(variables, name), list_separator[0])) {
        if (!has(std::span(entries).first(pinned), entry)) {
            entries.push_back(std::move(entry));
        }
    }
    if (pinned > 0) {
        variables[name] = join(entries, list_separator);
    }
}

// Returns the entries that stand in for `folder` on PATH.
Strings keep_tools_of(const std::string& folder, Variables& variables, const Environment& environment,
                      const LaunchFacts& facts) {
    Strings stand_ins;
    for (const std::string& tool : facts.kept_tools_in(folder)) {
        stand_ins.push_back(native_path(environment.path(layout::host_tools) + "/" + tool));
    }
    if (!stand_ins.empty()) {
        std::string& folders = variables[std::string(layout::host_tools_variable)];
        folders.append(folders.empty() ? "" : list_separator).append(folder);
    }
    return stand_ins;
}

// As the loader reads them.
Strings entries_of(std::string_view name, std::string_view value) {
    if (name == "LD_PRELOAD") {
        return words(value, ": ");
    }
    return name == "LD_LIBRARY_PATH" ? split(replace_all(value, ";", list_separator), list_separator[0])
                                     : split(value, list_separator[0]);
}

} // namespace

void remove_rivals(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    for (std::string_view names = cleaned_variables; !names.empty();) {
        const std::string_view name = take_field(names, ':');
        Strings kept;
        bool has_rival = false;
        for (std::string& entry : entries_of(name, lookup(variables, name))) {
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
            // An empty entry is the current folder, but an empty variable has no entry.
            variables[std::string(name)] =
                kept == Strings{""} && name == "LD_LIBRARY_PATH" ? "." : join(kept, list_separator);
        }
    }
}

void put_pins_first(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    for (auto& [name, entries] : pinned_entries(environment, facts)) {
        put_first(variables, name, std::move(entries));
    }
}

} // namespace envrun
