#include "resolve/locking.hpp"

#include "resolve/conda/goal.hpp"
#include "resolve/conda/source.hpp"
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
    const Strings wanted = manifest.requests_for(platform);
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
        for (const LockedBundle& bundle : section.bundles) {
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

bool is_cpu_build(const LockedBundle& bundle) { return contains(tail(bundle.path, bundle.path.rfind('-')), "cpu"); }

Previous previous_of(const Manifest& manifest, const LockedPlatform& section, const LockOptions& options) {
    const bool has_new_cuda = manifest.cuda.is_pinned() && !has(section.requests, "cuda " + manifest.cuda.text());
    Previous previous;
    for (const LockedBundle& bundle : section.bundles) {
        if (std::ranges::any_of(options.update_names,
                                [&](const std::string& name) { return update_covers(name, bundle.name); })) {
            previous.updated.push_back(bundle.name);
        } else if (!options.update_all && !(has_new_cuda && is_cpu_build(bundle))) {
            previous.kept.push_back(bundle);
        }
    }
    return previous;
}

bool needs_packages(const Manifest& manifest, std::string_view platform) {
    return manifest.cuda.is_pinned() || manifest.cudnn.is_pinned() || manifest.python.is_pinned() ||
           manifest.compiler_for(platform).is_pinned() || !manifest.packages.empty();
}

void report_cpu_builds(const Manifest& manifest, const LockedPlatform& section, Catalogue& catalogue,
                       Reporter& reporter) {
    if (!manifest.cuda.is_pinned() ||
        std::ranges::any_of(manifest.packages, [](const Written& package) { return contains(package.text, "cpu"); })) {
        return;
    }
    for (const Written& package : manifest.packages) {
        const std::string name = MatchSpec(package.text).name();
        const auto is_gpu_build = [](const Candidate& other) {
            return contains(other.build, "cuda") && other.tracked_features == 0;
        };
        const LockedBundle* locked = section.find(name);
        if (locked != nullptr && is_cpu_build(*locked) &&
            std::ranges::any_of(catalogue.candidates(name), is_gpu_build)) {
            reporter.note(
                fmt::format("{0} is locked to a CPU build, because no GPU build goes with the rest of the manifest; "
                            "ask for `{0}=*=*cuda*` to see why",
                            name));
        }
    }
}

void report_changes(const std::string& platform, const LockedPlatform& old, const LockedPlatform& now,
                    Reporter& reporter) {
    reporter.note(now.bundles.empty() ? "the manifest pins nothing for " + platform
                                      : fmt::format("locked {} for {} ({})", count_of(now.bundles.size(), "bundle"),
                                                    platform, human_size(now.download_size())));
    if (old.bundles.empty()) {
        return;
    }
    for (const LockedBundle& bundle : now.bundles) {
        if (const LockedBundle* before = old.find(bundle.name); before == nullptr) {
            reporter.note(fmt::format("  added {} {}", bundle.name, bundle.version));
        } else if (before->version != bundle.version) {
            reporter.note(fmt::format("  moved {} from {} to {}", bundle.name, before->version, bundle.version));
        } else if (*before != bundle) {
            reporter.note(fmt::format("  moved {} {} to another build", bundle.name, bundle.version));
        }
    }
    for (const LockedBundle& bundle : old.bundles) {
        if (now.find(bundle.name) == nullptr) {
            reporter.note(fmt::format("  removed {} {}", bundle.name, bundle.version));
        }
    }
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

Lock relock(const Manifest& manifest, const Lock& old, const LockOptions& options, ChannelAddresses& addresses,
            const Network& network) {
    check_update_names(old, options.update_names);
    Lock lock = old;
    std::erase_if(lock, [&](const auto& section) {
        return !manifest.platforms.empty() && !has(manifest.platforms, section.first);
    });
    for (const std::string& platform : platforms_to_lock(manifest, old, options)) {
        if (!options.update_all && options.update_names.empty() && staleness_of(manifest, old, platform).empty()) {
            continue;
        }
        LockedPlatform section{manifest.requests_for(platform), {}};
        if (needs_packages(manifest, platform)) {
            Catalogue catalogue(load_indexes(manifest.channels, platform, addresses, network));
            section.bundles =
                lock_conda_packages(manifest, platform, catalogue, previous_of(manifest, lock[platform], options));
            report_cpu_builds(manifest, section, catalogue, network.reporter);
        }
        report_changes(platform, lock[platform], section, network.reporter);
        lock[platform] = std::move(section);
    }
    return lock;
}

} // namespace envrun
