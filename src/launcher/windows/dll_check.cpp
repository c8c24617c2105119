#include "launcher/windows/dll_check.hpp"

#include "host/remembered.hpp"
#include "host/windows/dll_meeting.hpp"
#include "shims/families.hpp"
#include "shims/layout.hpp"
#include "support/windows/system.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// Those of the pinned Python, or of another if that is the program.
Strings site_packages_of_job(const Job& job) {
    const Path folder = Path(job.command.front()).parent_path();
    std::vector<Path> roots;
    if (!job.plan.environment.python.empty()) {
        roots = {job.plan.environment.path(layout::prefix), lookup(job.variables, layout::layer_variable)};
    } else if (lower_case(folder.filename().string()) == "scripts") {
        roots = {folder.parent_path()};
    } else if (matches_any_file_glob(file_name_of(job.command.front()), "python*")) {
        roots = {folder};
    }
    Strings folders;
    for (const Path& root : roots) {
        if (!root.empty()) {
            // conda-forge's has the second from 3.15 on.
            const Path later = root / "lib" / "python" / "site-packages";
            folders.push_back((path_exists(later) ? later : root / "Lib" / "site-packages").string());
        }
    }
    return folders;
}

Records examine(const Job& job, const StrayDlls& strays, const Strings& beside_program, const Strings& site_packages) {
    DllMeeting meeting{dlls_in(job.plan.environment.path(layout::toolkit_libraries)), beside_program, {}};
    for (const std::string& packages : site_packages) {
        for (const std::string& folder : gpu_folders_of_wheels(packages)) {
            std::ranges::move(dlls_in(folder), std::back_inserter(meeting.in_wheels));
        }
    }
    // What the manifest allows, or leaves to the host, is not judged.
    for (Strings* files : {&meeting.beside_program, &meeting.in_wheels}) {
        std::erase_if(*files, [&](const std::string& file) {
            return family_of(file_name_of(file)) != Family::other && !strays.governs(file_name_of(file));
        });
    }
    const DllMeeting::Findings findings = meeting.examine();
    Records facts;
    if (findings.clash) {
        facts.add_each("clash", {findings.clash->user, findings.clash->provider, findings.clash->function});
    }
    for (const auto& [user, name] : findings.outside_needs) {
        if (!matches_any_file_glob(name, "api-ms-*:ext-ms-*") && family_of(name) != Family::driver &&
            !path_exists(windows::system_folder() / name) && !has(facts.all("needed"), name)) {
            facts.add("needed", name);
            facts.add("needed-by", file_name_of(user));
        }
    }
    return facts;
}

[[noreturn]] void refuse(const Job& job, const std::string& user, const std::string& provider,
                         const std::string& function) {
    const auto is_own = [&](const std::string& file) { return is_within(file, job.plan.environment.root); };
    const std::string& outsider = is_own(provider) ? user : provider;
    const bool is_in_wheel = !site_packages_of(comparable_path(outsider)).empty();
    throw Error("two DLLs that do not fit each other would meet in the job, and fail with WinError 127",
                fmt::format("{} needs {}, which {} lacks", user, function, provider),
                is_own(outsider) || family_of(file_name_of(outsider)) == Family::other
                    ? "pin the CUDA and cuDNN that the first was built for"
                : is_in_wheel ? "put that wheel under the manifest's `pip` and uninstall it there, so that one copy "
                                "serves both; or pin the version that it has"
                              : fmt::format("move {} and its kin out of that folder", file_name_of(outsider)));
}

void report_missing(const Job& job, const Records& facts) {
    const Strings names = facts.all("needed");
    const Strings folders = words(lookup(job.variables, "PATH"), ";");
    for (std::size_t i = 0; i < names.size(); ++i) {
        const auto has_it = [&](const Path& folder) { return path_exists(folder / names[i]); };
        if (!has_it(windows::system_folder()) && std::ranges::none_of(folders, has_it)) {
            job.reporter.note(
                fmt::format("{} will fail to load with error 126: it needs {}, which is nowhere to be found. {}",
                            facts.all("needed-by").at(i), names[i],
                            lower_case(names[i]) == "zlibwapi.dll" ? "Add `libzlib-wapi` to the manifest's `packages`"
                            : family_of(names[i]) != Family::other ? "Pin it with `cuda` and its `components`"
                            : matches_any_file_glob(names[i], "vcruntime*:msvcp*")
                                ? "Add `vc14_runtime` to the manifest's `packages`"
                                : "Add its package to the manifest's `packages`"));
        }
    }
}

} // namespace

void check_dlls(const Job& job, StrayDlls& strays) {
    const Path program = job.command.front();
    const std::string folder = comparable_path(program.parent_path().string());
    Strings beside_program;
    // A batch file's program is cmd.exe, and System32 is too large to list at each launch.
    if (matches_any_file_glob(program.filename().string(), "*.exe") &&
        !is_within(folder, comparable_path(job.plan.environment.root)) &&
        !is_within(folder, comparable_path(windows::system_folder().parent_path().string()))) {
        beside_program = dlls_in(program.parent_path());
        std::erase_if(beside_program,
                      [](const std::string& dll) { return family_of(file_name_of(dll)) == Family::other; });
        beside_program.push_back(program.string());
    }
    const Strings site_packages = site_packages_of_job(job);
    std::string inputs = job.plan.environment.root + join(job.plan.job.host_libraries, ":");
    for (const Strings& paths : {beside_program, site_packages}) {
        for (const std::string& path : paths) {
            inputs += path + file_stamp(path);
        }
    }
    const Records facts = remembered(job.cache, "dlls-" + key_of({ENVRUN_VERSION, inputs}),
                                     [&] { return examine(job, strays, beside_program, site_packages); });
    if (const Strings clash = facts.all("clash"); clash.size() == 3) {
        refuse(job, clash[0], clash[1], clash[2]);
    }
    std::erase_if(beside_program, [&](const std::string& dll) { return !strays.is_stray(dll); });
    strays.report_beside_program(beside_program);
    report_missing(job, facts);
}

} // namespace envrun
