#include "doctor/diagnosis.hpp"

#include "host/driver_verdicts.hpp"
#include "manifests/frameworks.hpp"
#include "manifests/version.hpp"
#include "shims/families.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

// Libraries that hide each other, and the frameworks that load them.
namespace envrun {
namespace {

using enum Finding::Level;

std::string major_of(const Path& library) {
    const std::string version(version_in_library_name(library.filename().string()));
    return version.substr(0, version.find('.'));
}

std::vector<Path> parts_of(const Installed& cudnn) {
    std::vector<Place> beside;
    add_gpu_libraries(cudnn.path.parent_path(), "", beside);
    std::vector<Path> parts;
    for (const Place& library : beside) {
        if (family_of(library.path.filename().string()) == Family::cudnn &&
            major_of(library.path) == major_of(cudnn.path)) {
            parts.push_back(library.path);
        }
    }
    return parts;
}

const Place* first_named(const Survey& survey, const Path& library) {
    const auto found =
        std::ranges::find(survey.libraries, comparable_path(library.filename().string()),
                          [](const Place& place) { return comparable_path(place.path.filename().string()); });
    return found != survey.libraries.end() ? &*found : nullptr;
}

// cuDNN opens its parts by name, so each is searched for anew.
std::optional<Finding> judge_parts(const Survey& survey, const Installed& winner) {
    for (const Path& part : parts_of(winner)) {
        if (const Place* first = first_named(survey, part);
            first != nullptr && real_path(first->path) != real_path(part) &&
            version_of_library(first->path) != version_of_library(part)) {
            return Finding{broken, "cuDNN",
                           fmt::format("cuDNN {} in {} would get its part {} from another, through {}", winner.version,
                                       winner.path.parent_path().string(), first->path.string(), first->way),
                           "remove the stray part, or pin `cudnn`"};
        }
    }
    return std::nullopt;
}

std::optional<Finding> judge_pair(const Survey& survey, const Installed& winner, const Installed& other) {
    const bool is_searched =
        std::ranges::any_of(survey.libraries, [&](const Place& place) { return real_path(place.path) == other.path; });
    const bool is_in_wheel = !site_packages_of(comparable_path(other.path.string())).empty();
    if (&other == &winner || major_of(other.path) != major_of(winner.path) ||
        (!is_searched && !(on_windows && is_in_wheel))) {
        return std::nullopt;
    }
    const std::string misfit = misfit_between(parts_of(winner), parts_of(other));
    if (misfit.empty() && (other.version == winner.version || is_in_wheel)) {
        return std::nullopt;
    }
    return Finding{warning, "cuDNN",
                   fmt::format("cuDNN {} in {} wins over {} in {}{}{}", winner.version,
                               winner.path.parent_path().string(), other.version, other.path.parent_path().string(),
                               misfit.empty() ? "" : ". They clash in a program that loads parts of both: ", misfit),
                   "keep one, or pin `cudnn`"};
}

bool is_known_to_be_as_new(const Path& library, const Distribution& wheel, const Path& wheels_own) {
    const std::string version = version_of_library(library);
    const std::string other_version =
        wheel.name.starts_with("nvidia-") ? wheel.version : version_of_library(wheels_own);
    return contains(version, ".") && contains(other_version, ".") && Version(version) >= Version(other_version);
}

// Many a wheel finds its own libraries through RUNPATH, which these two outrank.
Findings judge_hidden_wheels(const Survey& survey) {
    for (const Distribution& wheel : survey.python->distributions) {
        for (const Path& library : wheel.gpu_libraries) {
            const Place* first = first_named(survey, library);
            if (first != nullptr && matches_any_glob(first->way, "LD_LIBRARY_PATH:LD_PRELOAD") &&
                family_of(library.filename().string()) != Family::driver && path_exists(library) &&
                File::open(first->path).size() != File::open(library).size() &&
                !is_known_to_be_as_new(first->path, wheel, library)) {
                return {{warning, "CUDA > framework",
                         fmt::format("{}, through {}, hides the one in the wheel {} {}, unless that has an RPATH, "
                                     "and ends in \"undefined symbol\" if it is older",
                                     first->path.string(), first->way, wheel.name, wheel.version),
                         fmt::format("take it out of {}, or run under envrun", first->way)}};
            }
        }
    }
    return {};
}

std::optional<Error> failure_of(const Stack& stack) {
    try {
        check_stack(stack);
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    }
}

// conda's builds find their environment's own libraries with no variable.
std::vector<Place> libraries_within_reach(const Survey& survey) {
    std::vector<Place> libraries = survey.libraries;
    const Path programs = survey.python ? survey.python->program.path.parent_path() : Path();
    const Path prefix = on_windows ? programs : programs.parent_path();
    if (path_exists(prefix / "conda-meta")) {
        add_gpu_libraries(prefix / (on_windows ? "Library/bin" : "lib"), "conda", libraries);
    }
    return libraries;
}

// One that brings no CUDA asks for its libraries by version, so any that can be loaded may serve it.
Finding judge_needs(const Survey& survey, const Pinned& pinned, const Installed& framework) {
    Strings runtimes{pinned.cuda};
    Strings cudnns{pinned.cudnn};
    for (const Place& library : libraries_within_reach(survey)) {
        if (pinned.cudnn.empty() && library.way == "conda" &&
            library_stem(library.path.filename().string()) == "cudnn") {
            cudnns.push_back(version_of_library(library.path));
        }
        if (pinned.cuda.empty() && library_stem(library.path.filename().string()) == "cudart") {
            runtimes.push_back(version_of_library(library.path));
        }
    }
    for (const Installed& cudnn : pinned.cudnn.empty() ? survey.cudnns : std::vector<Installed>{}) {
        cudnns.push_back(cudnn.wins() ? cudnn.version : "");
    }
    // With none, one that no framework can use.
    for (Strings* versions : {&runtimes, &cudnns}) {
        std::erase(*versions, "");
        versions->resize(std::max<std::size_t>(versions->size(), 1), "0.0");
    }
    std::optional<Error> failure;
    for (const std::string& cuda : runtimes) {
        for (const std::string& cudnn : cudnns) {
            const std::optional<Error> now = failure_of({cuda, cudnn, {{framework.name, framework.version}}});
            if (!now) {
                return {ok, "CUDA > framework",
                        fmt::format("nothing is known against {} {}", framework.name, framework.version)};
            }
            failure = failure ? failure : now;
        }
    }
    return {survey.driver.works() ? broken : warning, "CUDA > framework",
            failure->cause() + ", and no such library can be loaded", "in a manifest, " + failure->hint()};
}

Findings judge_build(const Survey& survey, const Pinned& pinned, const Installed& framework) {
    const std::string name = fmt::format("{} {}", framework.name, framework.version);
    if (framework.built_for == "none") {
        return {{survey.driver.works() ? warning : note, "CUDA > framework", name + " is a build for the CPU alone",
                 survey.driver.works() ? "install a CUDA build of it" : ""}};
    }
    Findings findings = judge_gpu_support(survey.driver, framework.built_for, "", name + "'s");
    // Its own code is native, and it has no nvcc.
    std::erase_if(findings, [](const Finding& finding) { return finding.level != broken; });
    for (Finding& finding : findings) {
        finding = {broken, "GPU > framework", finding.text,
                   fmt::format("install another build of {}: {}", framework.name, finding.fix)};
    }
    const Installed* toolkit = winner_of(survey.toolkits);
    const std::string nvcc = pinned.has_nvcc                             ? pinned.cuda
                             : pinned.cuda.empty() && toolkit != nullptr ? toolkit->version
                                                                         : "";
    if (framework.name == "torch" && !nvcc.empty() &&
        Version(nvcc).number(0) != Version(framework.built_for).number(0)) {
        findings.push_back({warning, "compiler > framework",
                            fmt::format("{} is built for CUDA {}, and refuses to compile extensions with CUDA {}", name,
                                        framework.built_for, nvcc),
                            fmt::format("pin `cuda: {}`", framework.built_for)});
    }
    if (findings.empty()) {
        findings.push_back(
            {ok, "CUDA > framework", fmt::format("{} brings its own CUDA {}", name, framework.built_for)});
    }
    return findings;
}

// The wheels of one library for two CUDA versions clash only where a file has the same name in both.
Findings judge_twins(const Python& python) {
    std::map<Path, const Distribution*> owners;
    for (const Distribution& wheel : python.distributions) {
        for (const Path& library : wheel.gpu_libraries) {
            const Distribution& other = *owners.emplace(library, &wheel).first->second;
            if (const std::optional<Error> twins =
                    failure_of({"", "", {{wheel.name, wheel.version}, {other.name, other.version}}})) {
                return {{broken, "framework", fmt::format("{}: {}", twins->what(), twins->cause()), twins->hint()}};
            }
        }
    }
    return {};
}

// TensorFlow and JAX load NVIDIA's wheels if those are of the CUDA that they need. Empty if none is.
std::string cuda_from_wheels(const Python& python, const Installed& framework) {
    for (const Distribution& wheel : python.distributions) {
        if (matches_glob(wheel.name, "nvidia-cuda-runtime*") &&
            matches_any_glob(framework.name, "tensorflow:jax-cuda*") &&
            !failure_of({wheel.version, "", {{framework.name, framework.version}}})) {
            return Version(wheel.version).release();
        }
    }
    return {};
}

} // namespace

Findings judge_cudnns(const Survey& survey) {
    Findings findings;
    for (const Installed& winner : survey.cudnns) {
        std::optional<Finding> finding = winner.wins() ? judge_parts(survey, winner) : std::nullopt;
        for (const Installed& other : survey.cudnns) {
            finding = finding || !winner.wins() ? finding : judge_pair(survey, winner, other);
        }
        if (finding) {
            findings.push_back(*std::move(finding));
        }
    }
    return findings;
}

Findings judge_frameworks(const Survey& survey, const Pinned& pinned) {
    const Python& python = *survey.python;
    Findings findings = pinned.cuda.empty() ? judge_hidden_wheels(survey) : Findings{};
    std::ranges::move(judge_twins(python), std::back_inserter(findings));
    const bool has_gpu_wheels = std::ranges::any_of(python.distributions, [](const Distribution& wheel) {
        return wheel.name.starts_with("nvidia-") && !wheel.gpu_libraries.empty();
    });
    for (Installed framework : python.frameworks) {
        if (framework.built_for.empty()) {
            framework.built_for = cuda_from_wheels(python, framework);
        }
        if (!framework.wins()) {
            findings.push_back({warning, "framework",
                                fmt::format("{} {} in {} is hidden by another in {}", framework.name, framework.version,
                                            framework.path.string(), python.site_packages.front().string()),
                                "set PYTHONNOUSERSITE=1, or pin `python`"});
        } else if (!framework.built_for.empty()) {
            std::ranges::move(judge_build(survey, pinned, framework), std::back_inserter(findings));
        } else if (!has_gpu_wheels) {
            findings.push_back(judge_needs(survey, pinned, framework));
        }
    }
    return findings;
}

} // namespace envrun
