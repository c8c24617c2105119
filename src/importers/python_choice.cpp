#include "importers/python_choice.hpp"

#include "importers/evidence.hpp"
#include "importers/known_packages.hpp"
#include "manifests/version_range.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

Choice wheels_of(const Release& release) {
    return {fmt::format(">={},<={}.99", release.oldest_python, release.newest_python),
            fmt::format("{} {} is built for it", release.package, release.version)};
}

void pick_python(const std::vector<Choice>& ranges, const std::string& day, Draft& draft) {
    auto pythons = python_releases();
    Strings reasons;
    for (const Choice& range : ranges) {
        const auto misfits = [&](const auto& python) {
            // A late update of it; or its first, for such as 3.10|3.11.
            const VersionRange versions(range.value);
            return !versions.contains(Version(std::string(python.first) + ".20")) &&
                   (range.value.find_first_of("<>") != std::string::npos || !versions.contains(Version(python.first)));
        };
        if (std::ranges::all_of(pythons, misfits)) {
            draft.contradictions.push_back(fmt::format("another pin rules out Python {}, though {}",
                                                       replace_all(range.value, ".99", ""),
                                                       replace_all(range.reason, "for it", "for that")));
        } else if (std::erase_if(pythons, misfits) > 0) {
            reasons.push_back(range.reason);
        }
    }
    const auto of_the_day =
        std::ranges::find_if(pythons, [&](const auto& python) { return day.empty() || python.second <= day; });
    if (of_the_day != pythons.begin() || reasons.empty()) {
        reasons.emplace_back(day.empty() ? "a guess: no file names one" : "the usual one in " + day.substr(0, 4));
    }
    draft.python = {std::string((of_the_day == pythons.end() ? pythons.back() : *of_the_day).first),
                    join(reasons, "; ")};
}

} // namespace

void choose_python(const std::vector<Spec>& specs, const std::optional<Release>& framework,
                   const std::string& last_commit, Draft& draft) {
    std::vector<Choice> ranges;
    std::string latest;
    for (const Wanted& wanted : known_packages_in(draft.spec)) {
        if (wanted.is_fixed() && !wanted.is_from_conda) {
            ranges.push_back(wheels_of(wanted.releases.front()));
            latest = std::max(latest, std::string(wanted.releases.front().date));
        }
    }
    if (framework) {
        ranges.insert(ranges.begin(), wheels_of(*framework));
    }
    for (const Spec& other : specs) {
        for (const Clue& clue : clues_for(other, "python-range")) {
            ranges.insert(ranges.begin(), {clue.value, clue.origin});
        }
    }
    pick_python(ranges, last_commit.empty() ? latest : last_commit, draft);
}

} // namespace envrun
