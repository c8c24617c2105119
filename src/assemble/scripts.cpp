#include "assemble/scripts.hpp"

#include "assemble/shell.hpp"
#include "launcher/search_paths.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

#include <fmt/format.h>
#include <regex>

namespace envrun {
namespace {

// The shims, or the choice of MSVC, do the work of these packages' scripts.
constexpr std::string_view compiler_packages =
    "gcc_*-64:gxx_*-64:gfortran_*-64:binutils_*-64:clang_*-64:clangxx_*-64:cuda-nvcc*:nvcc_*-64:vs20??_win-64";
// The shell's own, and those that stay the user's.
constexpr std::string_view unrecorded_variables = "_:PWD:OLDPWD:SHLVL:CFLAGS:CXXFLAGS:CPPFLAGS:LDFLAGS";

// The packages' files that match, in the order of their names.
Strings activation_files(const std::vector<Package>& packages, std::string_view pattern, const Path& prefix) {
    Strings files;
    for (const Package& package : packages) {
        for (const PackageFile& file : package.files) {
            if (file.path.starts_with("etc/") && matches_glob(file.path, pattern) &&
                folder_of(file.path) == folder_of(pattern) && !matches_any_glob(package.name(), compiler_packages)) {
                files.push_back((prefix / file.path).string());
            }
        }
    }
    std::ranges::sort(files);
    return files;
}

bool has_line_like(std::string_view pattern, const std::string& name, const Strings& script_lines) {
    const std::regex expression(fmt::format(fmt::runtime(pattern), name),
                                ignores_case ? std::regex::icase : std::regex::ECMAScript);
    constexpr std::size_t longest_line = 2000;
    return std::ranges::any_of(script_lines, [&](const std::string& line) {
        return line.size() < longest_line && contains(lower_case(line), lower_case(name)) &&
               std::regex_search(line, expression);
    });
}

// The entries that the scripts added to a list.
std::string added_entries(const std::string& name, const std::string& value, std::string_view before,
                          const Path& prefix) {
    const std::string_view separator = value_separator(name);
    Strings entries = words(value, separator);
    std::erase_if(entries, [&](const std::string& entry) {
        // The whole of lib/ would break the host's programs, such as ssh.
        return has(words(before, separator), entry) ||
               (name == "LD_LIBRARY_PATH" && Path(entry) / "" == prefix / "lib/");
    });
    return join(entries, separator);
}

} // namespace

void run_link_scripts(LinkStage stage, const std::vector<Package>& packages, const Strings& allowed,
                      const Environment& environment, Reporter& reporter) {
    const Path prefix = environment.path(layout::prefix);
    Strings skipped;
    for (const Package& package : packages) {
        const std::string script = fmt::format(fmt::runtime(shell_language.link_script), package.name(),
                                               stage == LinkStage::before ? "pre" : "post");
        if (!package.has_file(script)) {
            continue;
        }
        if (!has(allowed, package.name())) {
            skipped.push_back(package.name());
            continue;
        }
        Variables variables = script_variables(environment);
        variables.insert({{"PREFIX", prefix.string()},
                          {"SOURCE_DIR", prefix.string()},
                          {"ROOT_PREFIX", ""},
                          {"PKG_NAME", package.name()},
                          {"PKG_VERSION", package.locked.version},
                          {"PKG_BUILDNUM", std::to_string(package.build_number)}});
        const Path file = (stage == LinkStage::before ? package.folder : prefix) / script;
        variables["PATH"].insert(0, native_path(file.parent_path().string()).append(list_separator));
        const Outcome outcome = run_script(file, variables);
        if (const auto messages = read_file_if_present(prefix / ".messages.txt")) {
            reporter.note(fmt::format("{} says: {}", package.name(), trim(*messages)));
            remove_entry(prefix / ".messages.txt");
        }
        if (outcome.status != 0) {
            throw Error(fmt::format("the install script of {} failed", package.name()), outcome.failure(),
                        "to install the package without it, take it out of `link-scripts`");
        }
    }
    // Theirs only print where NVIDIA's licence is.
    std::erase_if(skipped, [](const std::string& name) { return matches_any_glob(name, "cudnn:cudatoolkit"); });
    if (!skipped.empty()) {
        reporter.note(
            fmt::format("did not run the install script of {}, which most packages can do without; see `link-scripts`",
                        listing(skipped)));
    }
}

void capture_activation(const std::vector<Package>& packages, Environment& environment) {
    const Path prefix = environment.path(layout::prefix);
    const Variables start = script_variables(environment);
    Variables variables = start;
    for (const std::string& file : activation_files(packages, "etc/conda/env_vars.d/*.json", prefix)) {
        const JsonDocument document(read_file(file));
        for (const auto& [name, value] : document.root().members()) {
            variables[std::string(name)] = value.text();
        }
    }
    Strings script_lines;
    if (const Strings scripts = activation_files(packages, shell_language.activation_scripts, prefix);
        !scripts.empty()) {
        variables = source_scripts(scripts, variables);
        for (const std::string& script : scripts) {
            std::ranges::move(split(read_file(script), '\n'), std::back_inserter(script_lines));
        }
    }
    for (const auto& [name, value] : variables) {
        const std::string_view before = lookup(start, name);
        if ((start.contains(name) && value == before) || matches_any_glob(name, unrecorded_variables) ||
            !is_variable_name(name)) {
            continue;
        }
        if (!matches_any_file_glob(name, "PATH:LD_LIBRARY_PATH") &&
            !has_line_like(shell_language.extending, name, script_lines)) {
            (has_line_like(shell_language.defaulting, name, script_lines) ? environment.default_variables
                                                                          : environment.set_variables)
                .push_back(fmt::format("{}={}", name, value));
        } else if (const std::string added = added_entries(name, value, before, prefix); !added.empty()) {
            environment.prepended_variables.push_back(fmt::format("{}={}", name, added));
        }
    }
}

} // namespace envrun
