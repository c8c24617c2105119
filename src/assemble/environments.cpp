#include "assemble/environments.hpp"

#include "assemble/building.hpp"
#include "assemble/mending.hpp"
#include "fetch/bundles.hpp"
#include "fetch/sha256.hpp"
#include "host/helpers.hpp"
#include "launcher/usage.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"
#include "support/storage.hpp"

#include <fmt/format.h>

// An environment's own path is written into its files, and its scripts must run there, so it cannot be built
// elsewhere and moved. It is built in a folder that one process claims, KEY-0 as a rule, and nothing uses it
// until the file KEY, written in one step, names that folder.
namespace envrun {
namespace {

// Lists of paths, the shell that nvcc runs, and the packages' quoted strings cannot carry these.
constexpr std::string_view unusable_characters = on_windows ? ";%" : ":;$`'\"\\%#\n\t";
// Linux's loader silently drops an audit module with a longer path.
constexpr std::size_t longest_guard_path = 254;

Path description_file(const Recipe& recipe, const Cache& cache) {
    constexpr std::size_t key_length = 20;
    const Path folder = real_path(cache.environments());
    Sha256 hash;
    hash.add(fmt::format("{}\n{}\n{}", ENVRUN_VERSION, folder.string(), recipe.text()));
    static const std::string helpers =
        key_of({read_file(helper_file(layout::shim)), read_file(helper_file(layout::guard))});
    hash.add(helpers);
    return folder / hash.finish().substr(0, key_length);
}

void check_usable(const Path& description, const Cache& cache) {
    const std::string path = description.string();
    const std::string what = "cannot keep an environment in " + cache.root().parent_path().string();
    if (const std::size_t at = path.find_first_of(unusable_characters); at != std::string::npos) {
        throw Error(what, fmt::format("compilers and the loader cannot work in a path that holds `{}`", path[at]),
                    "set ENVRUN_CACHE to another folder");
    }
    if (const std::size_t length = fmt::format("{}-999/{}", path, layout::guard).size();
        !on_windows && length > longest_guard_path) {
        throw Error(what, fmt::format("its path is {} bytes too long", length - longest_guard_path),
                    "set ENVRUN_CACHE to a shorter path");
    }
}

Path claim_folder(const Path& description) {
    for (int number = 0;; ++number) {
        if (Path folder = fmt::format("{}-{}", description.string(), number); make_folder(folder)) {
            return folder;
        }
    }
}

// Lets jobs use it. Until here, a plan that outlived an earlier folder of this name must not take it for whole.
void open_to_jobs(const Environment& environment) {
    make_folders(usage_folder_of(environment.root));
    File::open_or_create(jobs_file_of(environment.root));
    File::open_or_create(environment.path(canary_file));
}

std::optional<Environment> take_if_ready(const Path& description) {
    const std::optional<StoredEnvironment> stored = StoredEnvironment::load(description);
    return stored && stored->environment.is_settled() && hold_environment(stored->environment)
               ? std::optional(stored->environment)
               : std::nullopt;
}

// After a purge or a power cut. Returns nothing if it has to be made anew.
std::optional<Environment> look_after(StoredEnvironment stored, Scrutiny scrutiny, const Cache& cache,
                                      Reporter& reporter) {
    Environment& environment = stored.environment;
    const bool is_settled = environment.is_settled();
    scrutiny = is_settled ? std::max(scrutiny, Scrutiny::presence) : Scrutiny::content;
    std::vector<Inspection> trees{{"", environment.root, scrutiny}};
    if (const Inspection first = trees.front(); !first.is_whole()) {
        trees = inspect(stored, cache, scrutiny);
        mend(trees, cache);
        if (!first.damage.empty()) {
            reporter.note(fmt::format("{} of the environment {} lost or damaged, such as {}; {}",
                                      count_of(first.damage.size(), "file"), first.damage.size() == 1 ? "was" : "were",
                                      first.damage.front().file.name,
                                      trees.front().is_whole() ? "it is mended" : "it is made again"));
        }
    }
    if (trees.front().is_whole()) {
        open_to_jobs(environment);
        if (!is_settled) {
            environment.boot.clear();
            stored.store();
        }
        if (hold_environment(environment)) {
            return environment;
        }
    }
    stored.retire(WorkFolder::make_in(cache.scratch()).path());
    return std::nullopt;
}

// Those that the cache lacks, or has with damage. One that was written before the machine last started may never have
// reached the disk, so it is read once.
std::vector<LockedBundle> missing_bundles(const Recipe& recipe, const Cache& cache, Scrutiny scrutiny) {
    std::vector<LockedBundle> missing;
    for (const LockedBundle& bundle : recipe.all()) {
        const Path folder = bundle_folder(cache, bundle.sha256);
        const std::optional<Records> header = Records::load(folder / TreeRecord::file_name);
        const bool is_unsettled = folder.parent_path() == cache.bundles() && header &&
                                  !has(Strings{"", boot_id()}, header->one("boot")) && !is_on_network(folder);
        if (path_exists(folder) && (!header || is_unsettled || scrutiny != Scrutiny::key_files)) {
            std::vector<Inspection> trees{{"", folder, is_unsettled ? Scrutiny::content : Scrutiny::presence}};
            mend(trees, cache);
            if (!trees.front().is_whole()) {
                missing.push_back(bundle);
            } else if (is_unsettled) {
                TreeRecord{trees.front().record->files, ""}.store(folder);
            }
        } else if (!header) {
            missing.push_back(bundle);
        }
    }
    return missing;
}

Environment build_and_publish(const Recipe& recipe, const Path& description, const Cache& cache, Reporter& reporter) {
    WorkFolder folder(claim_folder(description));
    StoredEnvironment stored{description, build_environment(recipe, folder.path(), cache, reporter), {}};
    // Where locks do not work, another may have been quicker.
    if (std::optional<Environment> published = take_if_ready(description)) {
        return *std::move(published);
    }
    Environment& environment = stored.environment;
    environment.key_files.emplace_back(canary_file);
    for (const LockedBundle& bundle : recipe.all()) {
        stored.bundles.push_back(fmt::format("{} {}", bundle.sha256, bundle.name));
    }
    // Waiting for a local disk would double the time of a first run. Other machines cannot tell one's boots apart.
    const bool is_on_disk = is_on_network(folder.path()) && flush_file_system(folder.path());
    environment.boot = is_on_disk ? "" : boot_id();
    open_to_jobs(environment);
    hold_environment(environment);
    folder.keep();
    stored.store();
    return environment;
}

// What killed runs left is in the way of the usual name, on which build folders and compiled caches rest.
void remove_unfinished(const Path& description, const Cache& cache) {
    if (const std::string usual = description.string() + "-0";
        path_exists(usual) && FileLock::works_in(cache.scratch()) && !is_on_network(cache.root())) {
        remove_unless_in_use(usual, WorkFolder::make_in(cache.scratch()).path());
    }
}

} // namespace

std::optional<StoredEnvironment> stored_environment(const Recipe& recipe, const Cache& cache) {
    for (const Cache& shared : cache.shared_for_environments()) {
        if (auto stored = StoredEnvironment::load(description_file(recipe, shared));
            stored && stored->environment.is_intact()) {
            return stored;
        }
    }
    return StoredEnvironment::load(description_file(recipe, cache));
}

void make_durable(const Recipe& recipe, const Cache& cache, Environment& environment) {
    std::optional<StoredEnvironment> stored = StoredEnvironment::load(description_file(recipe, cache));
    if (stored && !environment.boot.empty() && stored->environment.root == environment.root &&
        flush_file_system(environment.root)) {
        environment.boot = stored->environment.boot = "";
        stored->store();
    }
}

Environment ensure_environment(const Recipe& recipe, const Cache& cache, Scrutiny scrutiny, Reporter& reporter,
                               const std::function<void(const std::vector<LockedBundle>&)>& fetch) {
    const Path description = description_file(recipe, cache);
    // One that is not this user's cannot be looked after here.
    if (std::optional<StoredEnvironment> stored = stored_environment(recipe, cache);
        stored && (stored->description != description || !is_writable(cache.environments()))) {
        stored->environment.boot.clear();
        if (hold_environment(stored->environment)) {
            return stored->environment;
        }
    }
    if (std::optional<Environment> environment =
            scrutiny == Scrutiny::key_files ? take_if_ready(description) : std::nullopt) {
        return *std::move(environment);
    }
    check_usable(description, cache);
    const FileLock installing = cache.begin_install();
    const FileLock turn(turn_file_of(description, cache),
                        [&] { reporter.note("waiting for another envrun that is making the same environment"); });
    if (std::optional<Environment> environment =
            scrutiny == Scrutiny::key_files ? take_if_ready(description) : std::nullopt) {
        return *std::move(environment);
    }
    if (const std::optional<StoredEnvironment> stored = StoredEnvironment::load(description)) {
        if (std::optional<Environment> environment = look_after(*stored, scrutiny, cache, reporter)) {
            return *std::move(environment);
        }
    }
    remove_unfinished(description, cache);
    fetch(missing_bundles(recipe, cache, Scrutiny::key_files));
    std::vector<LockedBundle> damaged;
    try {
        return build_and_publish(recipe, description, cache, reporter);
    } catch (const Error&) {
        damaged = missing_bundles(recipe, cache, Scrutiny::presence);
        if (damaged.empty()) {
            throw;
        }
    }
    reporter.note(fmt::format("{} in the cache had lost files", count_of(damaged.size(), "bundle")));
    fetch(damaged);
    return build_and_publish(recipe, description, cache, reporter);
}

} // namespace envrun
