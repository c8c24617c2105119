#include "resolve/conda/availability.hpp"

#include "manifests/compatibility.hpp"

#include <fmt/format.h>
#include <set>

namespace envrun {
namespace {

// The releases nearest to `wanted`, as a hint.
std::string versions_near(const std::set<Version>& versions, const std::string& wanted) {
    constexpr std::ptrdiff_t each_side = 5;
    const std::string_view from_digit = tail(wanted, wanted.find_first_of("0123456789"));
    const std::string_view digits = head(from_digit, from_digit.find_first_not_of("0123456789."));
    const Version point(words(digits, ".").empty() ? "0" : join(words(digits, "."), "."));
    const bool has_release =
        std::ranges::any_of(versions, [&](const Version& version) { return version.release() == point.release(); });
    // Other YAML readers turn 3.10 into 3.1.
    if (std::ranges::any_of(versions,
                            [&](const Version& version) { return version.release() == point.text() + "0"; })) {
        return fmt::format("did you mean {}0?", point.text());
    }
    Strings shown;
    std::ptrdiff_t below = 0;
    for (const Version& version : versions) {
        const std::string text =
            has_release && version.release() == point.release() ? version.text() : version.release();
        if (!has(shown, text)) {
            shown.push_back(text);
            below += version < point ? 1 : 0;
        }
    }
    const auto size = static_cast<std::ptrdiff_t>(shown.size());
    const std::ptrdiff_t first = std::max<std::ptrdiff_t>(std::min(below - each_side, size - 2 * each_side), 0);
    return "write one that exists, such as " +
           listing({shown.begin() + first, shown.begin() + std::min(first + 2 * each_side, size)}, "or");
}

std::set<Version> versions_of(const std::string& name, Catalogue& catalogue) {
    std::set<Version> versions;
    for (const Candidate& candidate : catalogue.candidates(name)) {
        versions.insert(*candidate.version);
    }
    return versions;
}

} // namespace

std::string words_for(std::string_view key, const Pin& pin) { return fmt::format("`{}: {}`", key, pin.text()); }

Error unsatisfiable(const Manifest& manifest, int line, const std::string& problem, const std::string& hint,
                    const std::string& cause) {
    return Error(fmt::format("{}: {}", manifest.place(line), problem), cause, hint).of_kind(Error::Kind::unsatisfiable);
}

void check_exists(const Manifest& manifest, std::string_view platform, const Request& request, const MatchSpec& wanted,
                  Catalogue& catalogue) {
    const std::vector<Candidate>& candidates = catalogue.candidates(wanted.name());
    if (std::ranges::any_of(candidates, [&](const Candidate& candidate) { return candidate.satisfies(wanted); })) {
        return;
    }
    const std::string where = fmt::format(
        "{} for {}", wanted.channel().empty() ? listing(manifest.channels, "or") : wanted.channel(), platform);
    for (const Written& package : candidates.empty() ? manifest.packages : std::vector<Written>{}) {
        if (const MatchSpec other(package.text);
            other.name() == wanted.name() && !other.channel().empty() && !wanted.channel().empty() &&
            !other.matches_channel(wanted.channel()) && !wanted.matches_channel(other.channel())) {
            throw unsatisfiable(
                manifest, package.line,
                fmt::format("`{}` is wanted from both {} and {}", wanted.name(), wanted.channel(), other.channel()),
                "remove one of the two");
        }
    }
    if (candidates.empty()) {
        const std::optional<std::string> meant = conda_name_of(wanted.name()) != wanted.name()
                                                     ? conda_name_of(wanted.name())
                                                     : nearest(wanted.name(), catalogue.names());
        const bool is_users_name = contains(lower_case(request.words), "`" + wanted.name());
        throw unsatisfiable(manifest, request.line, fmt::format("there is no package `{}` in {}", wanted.name(), where),
                            meant && is_users_name && *meant != wanted.name()
                                ? fmt::format("did you mean `{}`?", *meant)
                                : "check `channels`, and that the mirror has the package",
                            is_users_name ? "" : request.words + " needs it");
    }
    if (const Strings parts = words(wanted.text());
        parts.size() > 1 && !catalogue.candidates(lower_case(parts[1])).empty()) {
        throw unsatisfiable(manifest, request.line, fmt::format("{} reads as a package and its version", request.words),
                            "put a comma between packages");
    }
    const std::set<Version> versions = versions_of(wanted.name(), catalogue);
    const bool has_version =
        std::ranges::any_of(versions, [&](const Version& version) { return wanted.versions().contains(version); });
    throw unsatisfiable(manifest, request.line,
                        fmt::format("no {} in {} matches {}", has_version ? "build" : "version", where, request.words),
                        has_version ? "check the build string, or leave it out"
                                    : versions_near(versions, std::string(tail(wanted.text(), wanted.name().size()))));
}

Strings matching_cuda_releases(const Manifest& manifest, Catalogue& catalogue) {
    if (manifest.cuda.source == "nvidia") {
        return {manifest.cuda.version};
    }
    std::set<Version> releases;
    for (const char* name : {"cuda-version", "cudatoolkit"}) {
        for (const Version& version : versions_of(name, catalogue)) {
            if ((version.number(0) >= first_split_cuda) == (std::string_view(name) == "cuda-version")) {
                releases.emplace(version.release());
            }
        }
    }
    const VersionRange range(manifest.cuda.range());
    Strings matching;
    for (const Version& release : releases) {
        if (range.contains(release)) {
            matching.insert(matching.begin(), release.text());
        }
    }
    if (matching.empty()) {
        throw unsatisfiable(manifest, manifest.cuda.line,
                            fmt::format("no version in {} matches {}", listing(manifest.channels, "or"),
                                        words_for("cuda", manifest.cuda)),
                            releases.empty() ? "check `channels`, and that the mirror has CUDA"
                                             : versions_near(releases, manifest.cuda.version));
    }
    return matching;
}

} // namespace envrun
