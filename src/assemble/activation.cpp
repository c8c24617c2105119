#include "assemble/activation.hpp"

#include "assemble/shell.hpp"
#include "launcher/platform_rules.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// The shims, or the choice of MSVC, do the work of these packages' scripts.
constexpr std::string_view compiler_packages =
    "gcc_*-64:gxx_*-64:gfortran_*-64:binutils_*-64:clang_*-64:clangxx_*-64:cuda-nvcc*:nvcc_*-64:vs20??_win-64";
// The shell's own, and those that stay the user's.
constexpr std::string_view unrecorded_variables = "_:PWD:OLDPWD:SHLVL:IFS:OPTIND:CFLAGS:CXXFLAGS:CPPFLAGS:LDFLAGS";
constexpr std::string_view stand_in_mark = "envrun-inherited-";

// In the order of their names.
Strings activation_files(const std::vector<Package>& packages, const std::string& folder, std::string_view pattern,
                         const Path& prefix) {
    Strings files;
    for (const std::string& name : list_folder(prefix / folder)) {
        const std::string path = fmt::format("{}/{}", folder, name);
        const bool is_compilers = std::ranges::any_of(packages, [&](const Package& package) {
            return matches_any_glob(package.name(), compiler_packages) && package.has_file(path);
        });
        if (matches_glob(name, pattern) && !is_compilers && path_exists(prefix / path) && !is_folder(prefix / path)) {
            files.push_back((prefix / path).string());
        }
    }
    std::ranges::sort(files);
    return files;
}

void add_members(const Json& object, Variables& variables) {
    for (const auto& [name, value] : object.members()) {
        // As in conda.
        if (!matches_any_file_glob(name, "PATH")) {
            variables[std::string(name)] = value.text();
        }
    }
}

Variables with_listed_variables(Variables variables, const std::vector<Package>& packages, const Path& prefix) {
    for (const std::string& file : activation_files(packages, "etc/conda/env_vars.d", "*", prefix)) {
        try {
            add_members(JsonDocument(read_file(file)).root(), variables);
        } catch (const Error& error) {
            throw error.within("cannot read " + file);
        }
    }
    add_members(
        JsonDocument(read_file_if_present(prefix / "conda-meta/state").value_or("{}")).root().member("env_vars"),
        variables);
    return variables;
}

// Here the scripts only ever add, and the user's entries stay.
void note_search_path(const std::string& name, const std::string& value, std::string_view before, const Path& prefix,
                      Activation& activation) {
    const Strings kept = words(before, list_separator);
    Strings added[2];
    bool is_past_kept = false;
    for (std::string& entry : words(value, list_separator)) {
        is_past_kept = is_past_kept || (!kept.empty() && entry == kept.back());
        // The whole of lib/ would break the host's programs, such as ssh.
        if (!has(kept, entry) && (name != "LD_LIBRARY_PATH" || Path(entry) / "" != prefix / "lib/")) {
            added[is_past_kept ? 1 : 0].push_back(std::move(entry));
        }
    }
    if (!added[0].empty()) {
        activation.prepended_variables.push_back(fmt::format("{}={}", name, join(added[0], list_separator)));
    }
    if (!added[1].empty()) {
        activation.extended_variables.push_back(fmt::format("{}={}{}{}", name, Activation::inherited_value,
                                                            list_separator, join(added[1], list_separator)));
    }
}

using Activate = std::function<Variables(const Variables&)>;

// Tells what the scripts make of a value that a variable has already.
class Probe {
public:
    Probe(Activate activate, Variables start, const Path& scratch)
        : activate_(std::move(activate)), start_(std::move(start)), folder_(WorkFolder::make_in(scratch)) {}

    // With `inherited_value` for the old one, and just that where the others' stand-ins have got in the way. Empty for
    // each that loses it.
    [[nodiscard]] Variables forms_of(const Strings& names) const {
        Variables before = start_;
        for (const std::string& name : names) {
            // A folder, since scripts list or fill the one that a variable names.
            make_folders(before[name] = stand_in_for(name));
        }
        Variables after;
        try {
            after = activate_(before);
        } catch (const Error&) {
            after = names.size() > 1 ? before : Variables{};
        }
        Variables forms;
        for (const std::string& name : names) {
            const std::string form = replace_all(lookup(after, name), stand_in_for(name), Activation::inherited_value);
            forms[name] = !contains(form, Activation::inherited_value) ? ""
                          : contains(form, stand_in_mark)              ? Activation::inherited_value
                                                                       : form;
        }
        return forms;
    }

private:
    [[nodiscard]] std::string stand_in_for(const std::string& name) const {
        return (folder_.path() / fmt::format("{}{}-", stand_in_mark, name)).string();
    }

    Activate activate_;
    Variables start_;
    WorkFolder folder_;
};

} // namespace

// Run with a variable unset, a script that adds to it and one that only gives a default look just like one that sets
// it. So they run again with a stand-in value in each, and what becomes of that tells.
void capture_activation(const std::vector<Package>& packages, const Cache& cache, Environment& environment) {
    const Path prefix = environment.path(layout::prefix);
    const Strings scripts =
        activation_files(packages, "etc/conda/activate.d", shell_language.activation_script, prefix);
    const auto activated = [&](const Variables& before) {
        const Variables listed = with_listed_variables(before, packages, prefix);
        return scripts.empty() ? listed : source_scripts(scripts, listed);
    };
    const Variables start = script_variables(environment);
    Strings names;
    Variables changed;
    for (const auto& [name, value] : activated(start)) {
        if ((start.contains(name) && value == lookup(start, name)) || matches_any_glob(name, unrecorded_variables) ||
            !is_variable_name(name)) {
            continue;
        }
        if (matches_any_file_glob(name, "PATH:LD_LIBRARY_PATH")) {
            note_search_path(name, value, lookup(start, name), prefix, environment);
        } else {
            // An empty entry there would mean the current folder.
            changed[name] = matches_any_file_glob(name, cleaned_variables)
                                ? join(words(value, list_separator), list_separator)
                                : value;
            names.push_back(name);
        }
    }
    if (names.empty()) {
        return;
    }
    const Probe probe(activated, start, cache.scratch());
    Variables forms = probe.forms_of(names);
    for (const auto& [name, value] : changed) {
        // Another's stand-in may also have made a script stop early, as if it had run before.
        const std::string form =
            forms[name] == Activation::inherited_value && names.size() > 1 ? probe.forms_of({name})[name] : forms[name];
        (form.empty() ? environment.set_variables : environment.default_variables)
            .push_back(fmt::format("{}={}", name, value));
        if (!form.empty() && form != Activation::inherited_value) {
            environment.extended_variables.push_back(fmt::format("{}={}", name, form));
        }
    }
}

} // namespace envrun
