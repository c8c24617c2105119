#include "resolve/conda/source.hpp"

#include "manifests/compatibility.hpp"
#include "resolve/conda/availability.hpp"
#include "resolve/conda/goal.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

std::string with_line(const Request& request) {
    return request.line > 0 ? fmt::format("{} (line {})", request.words, request.line) : request.words;
}

// A version of one of the clashing packages that would go with the others.
std::optional<std::string> find_way_out(Catalogue& catalogue, Goal goal, const Conflict& conflict) {
    for (std::size_t i = conflict.requests.size(); i-- > 0;) {
        const Request& request = conflict.requests[i];
        if (request.wanted.size() != 1 || request.wanted[0].name().starts_with("__") ||
            request.wanted[0].text() == request.wanted[0].name()) {
            continue;
        }
        const std::string& name = request.wanted[0].name();
        goal.requests = conflict.requests;
        goal.requests[i].wanted = {MatchSpec(name)};
        for (const LockedBundle& bundle : solve(catalogue, goal).value_or(std::vector<LockedBundle>{})) {
            if (bundle.name == name && !request.wanted[0].versions().contains(Version(bundle.version))) {
                return fmt::format("in place of {}, version {} would do", request.words,
                                   Version(bundle.version).release());
            }
        }
    }
    return std::nullopt;
}

std::string general_hint(const Conflict& conflict) {
    for (const Request& request : conflict.requests) {
        if (has(request.forbidden, "__cuda")) {
            return "pin CUDA, as with `cuda: 12.4`: a lock never depends on this machine's driver";
        }
        if (request.words.starts_with("`glibc")) {
            return "if every machine that runs the project has a later glibc, say so with the key `glibc`";
        }
        if (request.words == "the compiler for nvcc") {
            return "no gcc in the channels is old enough for this nvcc: write `compiler: host`, and put one on PATH";
        }
        if (request.words.starts_with("the CUDA component")) {
            return "pin another CUDA, or list only the `components` that the project needs";
        }
    }
    return conflict.requests.size() > 1 ? "change or remove one of them"
                                        : "choose another version, or check `channels`";
}

Error explain(const Manifest& manifest, std::string_view platform, Catalogue& catalogue, const Goal& goal) {
    const Conflict conflict = find_conflict(catalogue, goal);
    Strings parties;
    int line = 0;
    for (const Request& request : conflict.requests) {
        parties.push_back(with_line(request));
        line = std::max(line, request.line);
    }
    const std::string problem =
        parties.size() == 1 ? parties.front() + " cannot be installed" : listing(parties) + " clash";
    return unsatisfiable(manifest, line, fmt::format("{} on {}", problem, platform),
                         find_way_out(catalogue, goal, conflict).value_or(general_hint(conflict)), conflict.reason);
}

} // namespace

void narrow_catalogue(Catalogue& catalogue, const Manifest& manifest, std::string_view platform) {
    for (const Written& package : manifest.packages) {
        if (const MatchSpec wanted(package.text); !wanted.channel().empty()) {
            catalogue.choose_channel(wanted);
        }
    }
    if (manifest.as_of.text.empty()) {
        return;
    }
    Strings exempt = words(replace_all(
        "uv cudnn cudatoolkit cuda-version cuda-driver-dev_{} gxx_impl_{} clangxx libzlib-wapi", "{}", platform));
    for (const CudaComponent& component : cuda_components()) {
        exempt.push_back(replace_all(component.package, "{}", platform));
    }
    if (manifest.python.is_pinned()) {
        exempt.emplace_back("python");
    }
    catalogue.set_cutoff(manifest.as_of_time, exempt);
}

std::vector<LockedBundle> lock_conda_packages(const Manifest& manifest, std::string_view platform, Catalogue& catalogue,
                                              const Previous& previous) {
    Strings releases = manifest.cuda.is_pinned() ? matching_cuda_releases(manifest, catalogue) : Strings{""};
    std::stable_partition(releases.begin(), releases.end(), [&](const std::string& release) {
        return std::ranges::any_of(previous.kept, [&](const LockedBundle& bundle) {
            return matches_any_glob(bundle.name, "cuda-version:cudatoolkit") &&
                   Version(bundle.version).release() == release;
        });
    });
    // With a range such as `cuda: 12`, the first release that works is taken; else the first failure is told.
    std::optional<Error> first_failure;
    for (const std::string& release : releases) {
        try {
            const Goal goal = goal_for(manifest, platform, release, catalogue);
            if (auto bundles = solve(catalogue, goal, previous)) {
                return *std::move(bundles);
            }
            // A release that the channel has only in part is no use to anyone, and not what to complain of.
            Goal toolkit_alone = goal;
            std::erase_if(toolkit_alone.requests, [&](const Request& request) {
                return request.line != manifest.cuda.line && request.line != 0;
            });
            if (!first_failure && (release == releases.back() || solve(catalogue, toolkit_alone))) {
                first_failure = explain(manifest, platform, catalogue, goal);
            }
        } catch (const Error& error) {
            first_failure = first_failure.value_or(error);
        }
    }
    if (!manifest.as_of.text.empty() && first_failure->kind() == Error::Kind::unsatisfiable) {
        throw Error(first_failure->what(), first_failure->cause(),
                    fmt::format("{}move `as-of: {}` (line {}), which leaves later packages out",
                                first_failure->hint().empty() ? "" : first_failure->hint() + "; or ",
                                manifest.as_of.text, manifest.as_of.line))
            .of_kind(first_failure->kind());
    }
    throw Error(*first_failure);
}

} // namespace envrun
