#include "assemble/scripts.hpp"

#include "assemble/shell.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {

void run_link_scripts(LinkStage stage, const std::vector<Package>& packages, const Strings& allowed,
                      const Environment& environment, Reporter& reporter) {
    const Path prefix = environment.path(layout::prefix);
    Strings skipped;
    for (const Package& package : packages) {
        const std::string script = fmt::format(fmt::runtime(shell_language.link_script), package.name(),
                                               stage == LinkStage::before ? "pre" : "post");
        const std::string in_package = package.is_noarch_python && !package.has_file(script)
                                           ? "python-scripts/" + std::string(file_name_of(script))
                                           : script;
        if (!package.has_file(in_package)) {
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
        const Path file = stage == LinkStage::before ? package.folder / in_package : prefix / script;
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

} // namespace envrun
