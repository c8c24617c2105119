#include "assemble/recipe.hpp"

#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {

Recipe::Recipe(const Manifest& manifest, const LockedPlatform& locked)
    : bundles(locked.bundles), archives(locked.archives),
      cuda(manifest.has_bundle("cuda") ? Pin::Kind::pinned : manifest.cuda.kind) {
    std::ranges::copy_if(locked.pip, std::back_inserter(wheels), is_wheel);
    const Pin pin = manifest.compiler_for(this_platform);
    compiler = pin.is_host() ? "host" : pin.family;
    Strings names;
    for (const LockedBundle& bundle : bundles) {
        names.push_back(bundle.name);
    }
    for (const Written& name : manifest.link_scripts) {
        if (!has(names, name.text)) {
            const std::optional<std::string> meant = nearest(name.text, names);
            throw Error(fmt::format("{}: `link-scripts` names `{}`, which is not in the lock",
                                    manifest.place(name.line), name.text),
                        "",
                        meant ? fmt::format("did you mean `{}`?", *meant) : "`envrun info --json` lists the packages");
        }
        link_scripts.push_back(name.text);
    }
    std::ranges::sort(link_scripts);
}

std::string Recipe::text() const {
    std::string lines = fmt::format("cuda {}\ncompiler {}\nlink-scripts {}\n", static_cast<int>(cuda), compiler,
                                    join(link_scripts, " "));
    for (const LockedBundle& bundle : all()) {
        lines += fmt::format("{} {} {} {}\n", bundle.name, bundle.version, bundle.sha256, bundle.site_packages);
    }
    return lines;
}

} // namespace envrun
