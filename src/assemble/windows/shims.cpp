#include "assemble/shims.hpp"

#include "host/helpers.hpp"
#include "manifests/version.hpp"
#include "shims/layout.hpp"

#include <fmt/format.h>

namespace envrun {

void install_shims(const Recipe& recipe, Environment& environment) {
    const bool asks_for_visual_studio = std::ranges::any_of(
        recipe.bundles, [](const LockedBundle& bundle) { return matches_glob(bundle.name, "vs20??_win-64"); });
    if (recipe.compiler == "msvc" || (recipe.compiler.empty() && (environment.has_nvcc() || asks_for_visual_studio))) {
        environment.compiler = "msvc";
    }
    const auto add = [&](const std::string& name, std::string_view content) {
        make_folders(Path(environment.path(name)).parent_path());
        write_new_file(environment.path(name), content, mode_read_only);
        environment.key_files.push_back(name);
    };
    // Copies, so that the environment outlives the installation of envrun that made it.
    add(std::string(layout::shim), read_file(helper_file(layout::shim)));
    const std::string hook = read_file(helper_file(layout::guard));
    if (environment.python.empty()) {
        add(fmt::format("{}/sitecustomize.py", layout::python_hook), hook);
    } else if (Version(environment.python) >= Version("3.5")) {
        add(fmt::format("prefix/{}/{}", environment.site_packages, layout::guard), hook);
        // Its name puts it before the packages' own, some of which load DLLs.
        add(fmt::format("prefix/{}/!envrun-hook.pth", environment.site_packages), "import envrun_hook\n");
    }
    // Otherwise these names, which scripts from Linux use, would lead to the Store's Python.
    for (const std::string& version :
         environment.python.empty() ? Strings{} : Strings{split(environment.python, '.').front(), environment.python}) {
        if (const Path alias = environment.path(fmt::format("prefix/python{}.exe", version)); !path_exists(alias)) {
            FileSharer().share(environment.path(layout::python), alias);
        }
    }
    for (const std::string_view tool : layout::kept_host_tools) {
        const Path path = environment.path(fmt::format("{0}/{1}/{1}.exe", layout::host_tools, tool));
        make_folders(path.parent_path());
        FileSharer().share(environment.path(layout::shim), path);
    }
}

} // namespace envrun
