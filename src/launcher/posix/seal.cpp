#include "launcher/posix/seal.hpp"

#include "host/folders.hpp"
#include "host/local_files.hpp"
#include "host/posix/loader_cache.hpp"
#include "host/posix/loader_paths.hpp"
#include "host/search_order.hpp"
#include "launcher/original_state.hpp"
#include "launcher/posix/mounts.hpp"
#include "shims/families.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"
#include "support/storage.hpp"

#include <fmt/format.h>
#include <set>

namespace envrun {
namespace {

// The parts of a toolkit that the pin stands in for. Samples, profilers and the compat driver stay the host's.
constexpr std::string_view pinned_parts = "bin:include:lib:lib64:nvvm:targets:version.json:version.txt";

// Profilers and debuggers start these from their own folder.
constexpr std::string_view kept_programs = "cuda-gdb*:ncu*:nsys*:nsight*:nv-nsight*:nvprof:nvvp:compute-sanitizer";

// As an ld.so.conf. The host's cache may have been given folders that its own lacks.
std::string folders_of_host_cache() {
    Strings lines{"include /etc/ld.so.conf"};
    const Strings searched_last = default_library_folders();
    for (const std::string& library : files_in_loader_cache([](std::string_view) { return true; })) {
        if (const std::string folder(folder_of(library));
            !has(lines, folder) && !has(searched_last, folder) && folder.find_first_of("=#") == std::string::npos) {
            lines.push_back(folder);
        }
    }
    return join(lines, "\n") + "\n";
}

class Seal {
public:
    explicit Seal(const Job& job)
        : job_(job), environment_(job.plan.environment), toolkit_(environment_.path(layout::toolkit)),
          host_(original_state(job.variables)),
          allowed_(join(job.plan.job.host_libraries, ":")), needed_{real_path(job.cache.root()),
                                                                    fs::current_path(),
                                                                    lookup(job.variables, "ENVRUN_PROJECT"),
                                                                    Folders(host_).home,
                                                                    "/usr/local",
                                                                    own_executable()} {
        for (std::string_view written : job.plan.local_bundles) {
            take_field(written, ' ');
            bundles_.push_back(real_path(local_bundle_path(written, lookup(job.variables, "ENVRUN_PROJECT"), host_)));
        }
    }

    void apply() const {
        std::vector<Place> libraries = gpu_libraries_in_search_order(host_);
        std::set<Path> roots;
        std::set<Path> shared_roots;
        for (const Place& root : toolkit_roots(host_)) {
            for (const Path& folder : paths_matching(root.path, "lib*")) {
                add_gpu_libraries(folder, "", libraries);
            }
            if (!environment_.cuda.empty() && !is_pinned(root.path)) {
                (can_cover(root.path) ? roots : shared_roots).insert(root.path);
            }
        }
        for (const Path& folder : usual_cudnn_folders(host_)) {
            add_gpu_libraries(folder, "", libraries);
        }
        std::map<Path, Path> covers = covers_for(libraries);
        for (const Path& root : shared_roots) {
            for (const std::string program : {"bin/nvcc", "bin/ptxas"}) {
                if (path_exists(root / program) && path_exists(toolkit_ / program) &&
                    !is_pinned(real_path(root / program))) {
                    covers.emplace(real_path(root / program), relay_to(toolkit_ / program));
                }
            }
        }
        const std::string loader_cache = file_stamp("/etc/ld.so.cache");
        enter_own_mount_namespace();
        for (const auto& [library, cover] : covers) {
            if (std::ranges::none_of(
                    roots, [&, &path = library](const Path& root) { return is_in_pinned_part(path, root); })) {
                mount_over(library, cover);
            }
        }
        std::ranges::for_each(roots, [&](const Path& root) { cover_toolkit(root); });
        replace_loader_cache(loader_cache);
    }

private:
    static bool is_in_pinned_part(const Path& path, const Path& root) {
        std::string_view inner = tail(path.native(), root.native().size() + 1);
        return is_within(path.native(), root.native()) && matches_any_glob(take_field(inner, '/'), pinned_parts);
    }

    // A bundle's folder must stay as it is, or an envrun inside the job would lock something else.
    [[nodiscard]] bool is_pinned(const Path& path) const {
        return is_within(path.native(), real_path(job_.cache.root()).native()) ||
               std::ranges::any_of(bundles_,
                                   [&](const Path& bundle) { return is_within(path.native(), bundle.native()); });
    }

    // Whether it is a toolkit and nothing else. Otherwise just its libraries and compilers are covered.
    [[nodiscard]] bool can_cover(const Path& root) const {
        const auto holds = [&](const Path& path) { return is_within(path.native(), root.native()); };
        return allowed_.empty() && (path_exists(root / "nvvm") || path_exists(root / "bin/nvcc.profile")) &&
               root != "/" &&
               std::ranges::none_of(needed_,
                                    [&](const Path& path) { return path == root || is_in_pinned_part(path, root); }) &&
               std::ranges::none_of(bundles_, holds) && root != "/usr" && !path_exists(root / "conda-meta") &&
               !path_exists(root / "bin/mpirun") && !path_exists(root / "lib64/libcuda.so.1");
    }

    // Each real file, with the pinned library that one of its names has, or else with nothing to load.
    [[nodiscard]] std::map<Path, Path> covers_for(const std::vector<Place>& libraries) const {
        std::map<Path, Path> covers;
        for (const Place& library : libraries) {
            const std::string name = library.path.filename();
            const Path real = real_path(library.path);
            if (!is_governed(family_of(name), !environment_.cuda.empty(), !environment_.cudnn.empty()) ||
                is_allowed_from_host(name, allowed_) || is_pinned(real) || !site_packages_of(real.native()).empty()) {
                continue;
            }
            Path& cover = covers.try_emplace(real, "/dev/null").first->second;
            if (const Path pinned = Path(environment_.path(layout::toolkit_libraries)) / name;
                !name.ends_with(".so") && path_exists(pinned)) {
                cover = pinned;
            }
        }
        return covers;
    }

    [[nodiscard]] Cache writable_cache() const {
        return is_writable(job_.cache.host_facts()) ? job_.cache : Cache(Folders(host_).user_caches / "envrun");
    }

    // A pinned program finds its parts from its own path, so it cannot itself be mounted elsewhere.
    [[nodiscard]] Path relay_to(const Path& program) const {
        Path file = writable_cache().host_facts() / ("relay-" + key_of({program.native()}));
        if (!path_exists(file)) {
            const WorkFolder work = WorkFolder::make_in(writable_cache().scratch());
            write_new_file(work.path() / "relay", fmt::format("#!/bin/sh\nexec '{}' \"$@\"\n", program.native()),
                           mode_executable);
            make_folders(file.parent_path());
            move_entry(work.path() / "relay", file);
        }
        return file;
    }

    void cover_toolkit(const Path& root) const {
        Strings kept = list_folder(root);
        std::erase_if(kept, [](const std::string& name) { return matches_any_glob(name, pinned_parts); });
        for (const std::string& tool : list_folder(root / "bin")) {
            if (matches_any_glob(tool, kept_programs) && !path_exists(toolkit_ / "bin" / tool)) {
                kept.push_back("bin/" + tool);
            }
        }
        mount_empty_folder_over(root, kept);
        make_folders(root / "bin");
        make_folders(root / "targets/x86_64-linux");
        Strings linked{"include", "lib", "lib64", "nvvm"};
        for (const std::string& program : list_folder(toolkit_ / "bin")) {
            linked.push_back("bin/" + program);
        }
        for (const std::string& name : linked) {
            make_symbolic_link(toolkit_ / name, root / name);
        }
        for (const char* name : {"include", "lib"}) {
            make_symbolic_link(toolkit_ / name, root / "targets/x86_64-linux" / name);
        }
        // What the job wrote here would be gone when it ends.
        make_read_only(root);
    }

    // So that a child with no variables finds the pins by name.
    void replace_loader_cache(const std::string& host_stamp) const {
        // It is seldom on an ordinary user's PATH.
        const std::optional<Path> ldconfig = find_program("ldconfig", {{"PATH", "/sbin:/usr/sbin:/usr/bin"}});
        if (!ldconfig || host_stamp.empty()) {
            return;
        }
        const Cache cache = writable_cache();
        const Path file = cache.host_facts() / ("ld.so.cache-" + key_of({environment_.root, allowed_, host_stamp}));
        if (!path_exists(file)) {
            const WorkFolder work = WorkFolder::make_in(cache.scratch());
            write_new_file(work.path() / "folders", folders_of_host_cache(), mode_read_only);
            // ldconfig keeps notes there, which must not describe this view.
            if (is_writable("/var/cache/ldconfig")) {
                mount_empty_folder_over("/var/cache/ldconfig", {});
            }
            const Outcome outcome = run_captured({*ldconfig, "-X", "-f", work.path() / "folders", "-C",
                                                  work.path() / "cache", environment_.path(layout::toolkit_libraries)},
                                                 {}, std::chrono::minutes(5));
            if (outcome.status != 0) {
                throw Error("ldconfig cannot list the job's libraries", outcome.failure());
            }
            make_folders(cache.host_facts());
            move_entry(work.path() / "cache", file);
        }
        mount_over("/etc/ld.so.cache", file);
    }

    const Job& job_;
    const Environment& environment_;
    Path toolkit_;
    Variables host_;
    std::string allowed_;
    // What the job cannot do without.
    std::vector<Path> needed_;
    std::vector<Path> bundles_;
};

} // namespace

void seal(Job& job) {
    if (!job.plan.environment.has_toolkit()) {
        throw Error("cannot seal the job",
                    "the manifest pins neither CUDA nor cuDNN, so there is nothing to cover the host's with",
                    "pin one, or use `--isolation pinned`");
    }
    // ldconfig takes what follows for a kind of library.
    if (contains(job.plan.environment.root, "=")) {
        throw Error("cannot seal the job", "the cache's path holds `=`", "set ENVRUN_CACHE to another folder");
    }
    // A scheduler carries the variable to other nodes, and not the namespace.
    const auto mark = [&] {
        return key_of({job.plan.environment.root, boot_id(), link_target_of("/proc/self/ns/mnt")});
    };
    if (lookup(job.variables, sealed_variable) == mark()) {
        return;
    }
    try {
        Seal(job).apply();
    } catch (const Error& error) {
        throw error.within("cannot seal the job", "use `--isolation pinned`, which needs no namespace");
    }
    job.variables[sealed_variable] = mark();
}

} // namespace envrun
