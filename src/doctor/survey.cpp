#include "doctor/survey.hpp"

#include "shims/families.hpp"
#include "support/parallel.hpp"

namespace envrun {
namespace {

std::vector<Installed> find_driver_libraries(const std::vector<Place>& searched, const Survey& so_far,
                                             const Driver& driver) {
    std::vector<Place> places = searched;
    if (!driver.hidden_folder.empty()) {
        places.push_back({driver.library, ""});
    }
    for (const Installed& toolkit : so_far.toolkits) {
        add_gpu_libraries(toolkit.path / "compat", "", places);
    }
    std::vector<Installed> found;
    for (const Place& place : places) {
        const Path real = real_path(place.path);
        if (comparable_path(place.path.filename().string()) != driver_library_name ||
            std::ranges::find(found, real, &Installed::path) != found.end()) {
            continue;
        }
        const std::string version(version_in_library_name(real.filename().string()));
        found.push_back({contains(place.path.string() + real.string(), "/stubs/") ? "stub" : "driver",
                         contains(version, ".") ? version : "", real,
                         found.empty() && !place.way.empty() ? "it is the first through " + place.way : ""});
    }
    return found;
}

} // namespace

const Installed* winner_of(const std::vector<Installed>& candidates) {
    const auto found = std::ranges::find_if(candidates, &Installed::wins);
    return found != candidates.end() ? &*found : nullptr;
}

bool Surveyor::may_run(const Path& path) const {
    const auto is_outside = [&](const Path& place) {
        return !is_within(comparable_path(place.string()), comparable_path(project_.string()));
    };
    return is_absolute_path(path.string()) && (project_.empty() || (is_outside(path) && is_outside(real_path(path))));
}

std::string Surveyor::ask(const Strings& command) const {
    const Outcome outcome =
        may_run(command.front()) ? run_captured(command, variables, std::chrono::seconds(10)) : Outcome();
    return outcome.status == 0 ? outcome.output : "";
}

Survey::Survey(const Surveyor& surveyor, std::chrono::seconds driver_limit, bool skips_stubs)
    : libraries(gpu_libraries_in_search_order(surveyor.variables)), kernel_module(kernel_module_version()),
      has_hardware(has_nvidia_hardware()), toolkits(find_toolkits(surveyor)) {
    const Driver place = find_driver(surveyor.variables);
    if (skips_stubs) {
        std::erase_if(libraries, [](const Place& library) { return contains(library.path.string(), "/stubs/"); });
    }
    driver_libraries = find_driver_libraries(libraries, *this, place);
    Strings folders = library_path_folders(surveyor.variables);
    folders.push_back(place.hidden_folder);
    std::erase_if(folders, [&](const std::string& folder) {
        return !surveyor.may_run(folder) || (skips_stubs && contains(folder + "/", "/stubs/"));
    });
    const std::function<void()> parts[] = {
        [&] { driver = ask_driver(join(folders, ":"), driver_limit); },
        [&] { compilers = find_compilers(surveyor, winner_of(toolkits)); },
        [&] {
            python = find_python(surveyor);
            cudnns = find_cudnns(surveyor, *this);
        },
    };
    parallel_for(
        std::size(parts), [&](std::size_t i) { parts[i](); }, std::size(parts));
    if (const Installed* library = winner_of(driver_libraries); driver.version.empty() && library != nullptr) {
        driver.version = library->version;
    }
}

} // namespace envrun
