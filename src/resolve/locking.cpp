#include "resolve/locking.hpp"

#include "manifests/msvc.hpp"
#include "resolve/conda/goal.hpp"
#include "resolve/conda/source.hpp"
#include "resolve/gpu_sources.hpp"
#include "resolve/lock_report.hpp"
#include "resolve/pip/source.hpp"
#include "support/error.hpp"

#include <fmt/format.h>
#include <set>

namespace envrun {
namespace {

std::set<std::string> platforms_to_lock(const Manifest& manifest, const Lock& lock, const LockOptions& options) {
    std::set<std::string> platforms(manifest.platforms.begin(), manifest.platforms.end());
    if (platforms.empty()) {
        platforms.emplace(this_platform);
        for (const auto& [platform, section] : lock) {
            if (options.every_platform) {
                platforms.insert(platform);
            }
        }
    }
    return platforms;
}

std::string staleness_of(const Manifest& manifest, const Lock& lock, const std::string& platform) {
    const auto section = lock.find(platform);
    if (section == lock.end()) {
        return lock.empty() ? "there is none yet" : "it has no section for " + platform;
    }
    const Strings wanted = manifest.on(platform).requests_for(platform);
    for (const std::string& request : wanted) {
        if (!has(section->second.requests, request)) {
            return fmt::format("the manifest now asks for `{}`", request);
        }
    }
    for (const std::string& request : section->second.requests) {
        if (!has(wanted, request)) {
            return fmt::format("the manifest no longer asks for `{}`", request);
        }
    }
    for (const LockedBundle& bundle : section->second.bundles) {
        if (!has(manifest.channels, bundle.source)) {
            return fmt::format("{} comes from a channel that the manifest does not list", bundle.name);
        }
    }
    return {};
}

void check_update_names(const Lock& lock, const Strings& names) {
    Strings locked;
    for (const auto& [platform, section] : lock) {
        for (const LockedBundle& bundle : section.all()) {
            locked.push_back(bundle.name);
        }
    }
    for (const std::string& name : names) {
        if (std::ranges::none_of(locked, [&](const std::string& package) { return update_covers(name, package); })) {
            const std::optional<std::string> meant = nearest(name, locked);
            throw Error(fmt::format("cannot update `{}`", name), "the lock has no such package",
                        meant ? fmt::format("did you mean `{}`?", *meant) : "name a package, `cuda` or `compiler`");
        }
    }
}

bool is_updated(const LockedBundle& bundle, const LockOptions& options) {
    return std::ranges::any_of(options.update_names,
                               [&](const std::string& name) { return update_covers(name, bundle.name); });
}

// The old section, less what is free to move.
LockedPlatform kept_part(const Manifest& manifest, LockedPlatform section, const LockOptions& options) {
    const bool has_new_cuda =
        manifest.cuda.is_pinned() && std::ranges::none_of(section.requests, [&](const std::string& request) {
            return is_within(replace_all(request, " from ", "/"), "cuda " + manifest.cuda.text());
        });
    const bool updates_toolkit = has(options.update_names, "cuda");
    const auto moves = [&](const LockedBundle& bundle) { return options.update_all || is_updated(bundle, options); };
    std::erase_if(section.bundles,
                  [&](const LockedBundle& bundle) { return moves(bundle) || (has_new_cuda && is_cpu_build(bundle)); });
    std::erase_if(section.archives, [&](const LockedBundle& bundle) {
        return options.update_all || (bundle.name == "cudnn" ? moves(bundle) : updates_toolkit);
    });
    std::erase_if(section.pip, moves);
    return section;
}

bool needs_packages(const Manifest& manifest, std::string_view platform) {
    const auto is_from_conda = [](const Pin& pin) { return pin.is_pinned() && pin.source != "nvidia"; };
    const Pin compiler = manifest.compiler_for(platform);
    return is_from_conda(manifest.cuda) || is_from_conda(manifest.cudnn) || manifest.python.is_pinned() ||
           (platform != "win-64" && (compiler.is_pinned() || (manifest.pins_nvcc() && !compiler.is_host()))) ||
           !manifest.packages.empty() || !manifest.pip.empty();
}

std::vector<LockedBundle> python_projects(const LockedPlatform& section, Catalogue& catalogue) {
    std::vector<LockedBundle> projects;
    for (const LockedBundle& bundle : section.bundles) {
        const auto candidate = std::ranges::find(catalogue.candidates(bundle.name), bundle, &Candidate::bundle);
        if (std::ranges::any_of(candidate->depends,
                                [](const std::string& text) { return package_name_in(text) == "python"; })) {
            projects.push_back(bundle);
        }
    }
    return projects;
}

void check_msvc(const Manifest& manifest, const LockedPlatform& section) {
    const std::string cuda = manifest.pins_nvcc() ? section.cuda_release() : "";
    const MsvcToolsets accepted = MsvcToolsets::for_cuda(cuda);
    if (const Pin pin = manifest.compiler_for("win-64");
        contains(pin.version, ".") && !accepted.contains(Version(pin.version))) {
        throw Error(fmt::format("{}: `compiler: {}` clashes with `cuda: {}` (line {})", manifest.place(pin.line),
                                pin.text(), manifest.cuda.text(), manifest.cuda.line),
                    fmt::format("the nvcc of CUDA {} accepts MSVC {} to {}", cuda, accepted.oldest, accepted.newest),
                    fmt::format("write `compiler: msvc {}`, or leave `compiler` out", msvc_to_install("", cuda)));
    }
}

// Just the Python and uv that resolve `pip` for another platform, whose other pins may not exist for this one.
Manifest tools_for(const Manifest& manifest, const LockedPlatform& section) {
    Manifest tools;
    tools.file = manifest.file;
    tools.channels = manifest.channels;
    tools.glibc = manifest.glibc;
    tools.python = {Pin::Kind::pinned, "", Version(section.find("python")->version).release(), "",
                    manifest.python.line};
    tools.pip = manifest.pip;
    tools.pip_line = manifest.pip_line;
    return tools;
}

// Some mirrors of an index give sizes and others do not, which must not change the lock.
void keep_sizes(const std::vector<LockedBundle>& before, std::vector<LockedBundle>& now) {
    for (LockedBundle& bundle : now) {
        const auto same = std::ranges::find(before, bundle.sha256, &LockedBundle::sha256);
        bundle.size = same != before.end() ? same->size : bundle.size;
    }
}

enum class Parts { all, without_pip };

LockedPlatform lock_platform(const Manifest& whole, const std::string& platform, const Lock& old,
                             const LockOptions& options, Provisioner& provisioner, Parts parts = Parts::all) {
    const Manifest manifest = whole.on(platform);
    const LockedPlatform before = old.contains(platform) ? old.at(platform) : LockedPlatform{};
    const LockedPlatform kept = kept_part(manifest, before, options);
    std::optional<Catalogue> loaded;
    const std::function<Catalogue&()> catalogue = [&]() -> Catalogue& {
        if (!loaded) {
            narrow_catalogue(loaded.emplace(load_indexes(manifest.channels, platform, provisioner.channels(),
                                                         provisioner.network())),
                             manifest, platform);
        }
        return *loaded;
    };
    const GpuSources sources = choose_gpu_sources(manifest, platform, catalogue, provisioner.nvidia(), kept);
    LockedPlatform section{manifest.requests_for(platform), {}, sources.archives, {}};
    if (needs_packages(sources.manifest, platform)) {
        Previous previous{kept.bundles, {}};
        for (const LockedBundle& bundle : before.bundles) {
            if (is_updated(bundle, options)) {
                previous.updated.push_back(bundle.name);
            }
        }
        section.bundles = lock_conda_packages(sources.manifest, platform, catalogue(), previous);
        report_cpu_builds(manifest, section, catalogue(), provisioner.network().reporter);
    }
    if (platform == "win-64") {
        check_msvc(manifest, section);
    }
    if (!manifest.pip.empty() && parts == Parts::all) {
        const auto for_this_machine = [&](bool is_for_builds) {
            return platform == this_platform
                       ? section
                       : lock_platform(is_for_builds ? whole : tools_for(manifest, section), std::string(this_platform),
                                       old, options, provisioner, Parts::without_pip);
        };
        section.pip = lock_pip(manifest, platform, section, for_this_machine, python_projects(section, catalogue()),
                               kept.pip, provisioner);
        keep_sizes(before.pip, section.pip);
        try {
            check_locked_stack(section);
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", manifest.place(manifest.pip_line), error.what()), error.cause(),
                        error.hint());
        }
    }
    return section;
}

} // namespace

std::string staleness(const Manifest& manifest, const Lock& lock, const LockOptions& options) {
    for (const std::string& platform : platforms_to_lock(manifest, lock, options)) {
        if (std::string reason = staleness_of(manifest, lock, platform); !reason.empty()) {
            return reason;
        }
    }
    for (const auto& [platform, section] : lock) {
        if (!manifest.platforms.empty() && !has(manifest.platforms, platform)) {
            return "`platforms` no longer lists " + platform;
        }
    }
    return {};
}

Lock relock(const Manifest& manifest, const Lock& old, const LockOptions& options, Provisioner& provisioner) {
    check_update_names(old, options.update_names);
    Lock lock = old;
    std::erase_if(lock, [&](const auto& section) {
        return !manifest.platforms.empty() && !has(manifest.platforms, section.first);
    });
    for (const std::string& platform : platforms_to_lock(manifest, old, options)) {
        if (!options.update_all && options.update_names.empty() && staleness_of(manifest, old, platform).empty()) {
            continue;
        }
        LockedPlatform section = lock_platform(manifest, platform, old, options, provisioner);
        report_section(platform, lock[platform], section, provisioner.network().reporter);
        lock[platform] = std::move(section);
    }
    return lock;
}

} // namespace envrun
