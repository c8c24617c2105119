#include "upkeep/cleaning.hpp"

#include "launcher/usage.hpp"
#include "support/storage.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// Where locks do not work, what was used more lately than this may be in use on another machine.
constexpr std::chrono::days longest_job(30);

class Cleaner {
public:
    Cleaner(const Cache& cache, const CleaningOptions& options, Path bin)
        : cache_(cache), options_(options), bin_(std::move(bin)),
          has_locks_(FileLock::works_in(bin_) && !has_only_local_locks(bin_)),
          no_install_(FileLock::try_take(cache.installs_file(), FileLock::Mode::exclusive)), contents_(cache) {
        std::erase_if(contents_.leftovers, [&](const Leftover& leftover) { return leftover.path == bin_; });
        result_.bytes_left = contents_.bytes();
        for (const CachedEnvironment& environment : contents_.environments) {
            for (std::string_view line : environment.stored.bundles) {
                ++users_[std::string(take_field(line, ' '))];
            }
        }
    }

    Cleaning run() {
        if (!no_install_) {
            result_.spared.emplace_back("bundles and downloads stay, because an install is under way");
        }
        if (!has_locks_) {
            result_.spared.push_back(fmt::format(
                "what was used in the last {} days stays, because this file system has no locks to tell what is in use",
                longest_job.count()));
        }
        for (const auto& [hash, bundle] : contents_.bundles) {
            remove_if_unneeded(hash);
        }
        remove_leftovers([&](const Leftover& leftover) {
            return leftover.kind == Leftover::Kind::unfinished || leftover.kind == Leftover::Kind::download ||
                   is_old(leftover.unused_for);
        });
        std::erase_if(contents_.environments, [&](const CachedEnvironment& environment) {
            return (environment.projects.empty() || is_old(environment.unused_for)) && remove(environment);
        });
        remove_leftovers([&](const Leftover&) { return is_too_large(); });
        std::erase_if(contents_.environments,
                      [&](const CachedEnvironment& environment) { return is_too_large() && remove(environment); });
        forget_stale_plans();
        return result_;
    }

private:
    [[nodiscard]] bool is_old(std::chrono::seconds unused_for) const {
        // Use is noted once a day.
        return options_.older_than && unused_for >= *options_.older_than + std::chrono::days(1);
    }
    [[nodiscard]] bool is_too_large() const { return options_.max_size && result_.bytes_left > *options_.max_size; }
    [[nodiscard]] bool is_surely_idle(std::chrono::seconds unused_for) const {
        return has_locks_ || unused_for > longest_job;
    }

    void count(const std::string& what, const Path& path, std::uint64_t bytes) {
        result_.removed.push_back({what, path, bytes});
        result_.bytes_left -= bytes;
    }

    // In one step, so that no one finds half of it.
    void discard(const Path& path) const {
        if (!options_.is_dry_run && entry_exists(path)) {
            move_entry(path, bin_ / unique_name());
        }
    }

    [[nodiscard]] bool discard_environment(const std::string& root) const {
        if (options_.is_dry_run) {
            return (!path_exists(jobs_file_of(root)) ||
                    FileLock::try_take(jobs_file_of(root), FileLock::Mode::exclusive)) &&
                   !has_local_job(root);
        }
        return remove_unless_in_use(root, bin_);
    }

    void remove_if_unneeded(std::string_view hash) {
        const auto bundle = contents_.bundles.find(hash);
        if (no_install_ && bundle != contents_.bundles.end() && users_[std::string(hash)] == 0 &&
            is_surely_idle(age_of(bundle->second.folder))) {
            discard(bundle->second.folder);
            count("bundle", bundle->second.folder, bundle->second.bytes);
        }
    }

    bool remove(const CachedEnvironment& environment) {
        const std::string& root = environment.stored.environment.root;
        // An install that has just made it holds it, like a job; a repair does not.
        if (!is_surely_idle(environment.unused_for) || (!no_install_ && !environment.stored.environment.is_intact())) {
            return false;
        }
        // Else an install could take the folder up again, or claim its name, while it is on its way out.
        const Path turn_file = turn_file_of(environment.stored.description, cache_);
        File::open_or_create(turn_file);
        const std::optional<FileLock> turn = FileLock::try_take(turn_file, FileLock::Mode::exclusive);
        if (!turn || !discard_environment(root)) {
            if (const std::string line = root + " stays, because it is in use"; !has(result_.spared, line)) {
                result_.spared.push_back(line);
            }
            return false;
        }
        std::ranges::for_each(environment.extras, [&](const Path& path) { discard(path); });
        if (no_install_) {
            discard(environment.stored.description);
        }
        count("environment", root, environment.own_bytes);
        for (std::string_view line : environment.stored.bundles) {
            const std::string hash(take_field(line, ' '));
            --users_[hash];
            remove_if_unneeded(hash);
        }
        return true;
    }

    bool remove(const Leftover& leftover) {
        const std::string path = leftover.path.string();
        // A replaced environment may still have jobs, and so may one of a shared cache, for which they compile here.
        const bool is_environment = leftover.path.parent_path().filename() == "envs" && is_folder(leftover.path);
        if (is_environment ? !discard_environment(path.substr(0, path.rfind(".usage")))
                           : leftover.kind == Leftover::Kind::compiled && leftover.unused_for < longest_job) {
            return false;
        }
        discard(leftover.path);
        count(leftover.kind == Leftover::Kind::download ? "download" : "leftover", leftover.path, leftover.bytes);
        return true;
    }

    template <class Test> void remove_leftovers(const Test& is_due) {
        std::erase_if(contents_.leftovers, [&](const Leftover& leftover) {
            return no_install_ && is_surely_idle(leftover.unused_for) && is_due(leftover) && remove(leftover);
        });
    }

    void forget_stale_plans() const {
        for (const std::string& name : no_install_ ? list_folder(cache_.plans()) : Strings{}) {
            if (!path_exists(Records::load(cache_.plans() / name).value_or(Records()).one("root"))) {
                discard(cache_.plans() / name);
            }
        }
    }

    const Cache& cache_;
    const CleaningOptions& options_;
    Path bin_;
    bool has_locks_;
    std::optional<FileLock> no_install_;
    CacheContents contents_;
    std::map<std::string, int> users_;
    Cleaning result_;
};

} // namespace

Cleaning clean_cache(const Cache& cache, const CleaningOptions& options) {
    if (!path_exists(cache.root())) {
        return {};
    }
    cache.open_for_writing();
    // One at a time, so that none takes another's bin for a leftover.
    const FileLock turn(cache.locks() / "cleaning", [] {});
    // Installs wait only while things are moved here, and not while they are deleted.
    const WorkFolder bin = WorkFolder::make_in(cache.scratch());
    return Cleaner(cache, options, bin.path()).run();
}

} // namespace envrun
