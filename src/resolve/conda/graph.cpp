#include "resolve/conda/graph.hpp"

#include "manifests/compatibility.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr const char* unreadable = " (in a form that envrun cannot read)";
// The virtual packages that a key of the manifest sets.
constexpr std::string_view chosen_virtuals = "__glibc:__cuda";

std::optional<MatchSpec> parse_if_supported(const std::string& text) {
    try {
        return MatchSpec(text);
    } catch (const Error&) {
        return std::nullopt;
    }
}

// nvJitLink 12.9 asks for "cuda-version >=12,<12.10". Its own release is the last one that it accepts.
bool is_own_release(const Version& release, const VersionRange& accepted) {
    const auto accepts_minor = [&](std::uint64_t minor) {
        return accepted.contains(Version(fmt::format("{}.{}", release.number(0), minor)));
    };
    const bool names_no_release = accepts_minor(999);
    return names_no_release || !accepts_minor(release.number(1) + 1);
}

bool is_supplied(std::string_view name, const Goal& goal) {
    return (goal.toolkit_is_supplied && is_toolkit_package(name) &&
            !(goal.judges_cudatoolkit && name == "cudatoolkit")) ||
           (goal.cudnn_is_supplied && matches_any_glob(name, "cudnn:libcudnn*"));
}

} // namespace

Graph::Graph(Catalogue& catalogue, const Goal& goal) : catalogue_(catalogue) {
    for (const Request& request : goal.requests) {
        for (const MatchSpec& spec : request.wanted) {
            reach_matching(spec, false);
        }
    }
    // The list grows as it is walked.
    for (std::size_t i = 0; i < nodes_.size(); ++i) { // NOLINT(modernize-loop-convert)
        const Candidate& candidate = *nodes_[i].candidate;
        const bool is_toolkit_part = is_toolkit_package(candidate.bundle.name);
        for (const std::string& text : candidate.depends) {
            const std::string_view name = package_name_in(text);
            if (!is_supplied(name, goal)) {
                const Edge* edge = dependency(text, is_toolkit_part && package_name_in(text) == "cuda-version");
                nodes_[i].needs.push_back(edge);
            }
        }
    }
    for (Node& node : nodes_) {
        const bool is_nvcc = node.candidate->bundle.name.starts_with("cuda-nvcc");
        for (const std::string& text : node.candidate->constrains) {
            if (!(is_nvcc && goal.requests_bound_compiler && text.starts_with("gcc_impl_"))) {
                node.conflicts.push_back(constraint(text));
            }
        }
    }
}

std::size_t Graph::reach(const Candidate& candidate, std::size_t rank, bool is_wildcard) {
    const auto [entry, is_new] = numbers_.try_emplace(&candidate, nodes_.size());
    if (is_new) {
        by_name_[candidate.bundle.name].push_back(nodes_.size());
        nodes_.push_back({&candidate, rank, is_wildcard});
    }
    return entry->second;
}

Graph::Nodes Graph::reach_matching(const MatchSpec& spec, bool only_own_release) {
    const std::vector<Candidate>& candidates = catalogue_.candidates(spec.name());
    Nodes found;
    const Version* version = nullptr;
    bool version_matches = false;
    for (std::size_t rank = 0; rank < candidates.size(); ++rank) {
        const Candidate& candidate = candidates[rank];
        // Builds of one version stand together.
        if (candidate.version != version) {
            version = candidate.version;
            version_matches =
                spec.versions().contains(*version) && (!only_own_release || is_own_release(*version, spec.versions()));
        }
        if (version_matches && candidate.satisfies_but_for_version(spec)) {
            found.push_back(reach(candidate, rank));
        }
    }
    if (matches_any_glob(spec.name(), chosen_virtuals)) {
        Candidate& wildcard = wildcards_[spec.name()];
        wildcard.bundle.name = spec.name();
        found.push_back(reach(wildcard, candidates.size(), true));
    }
    return found;
}

// A requirement that envrun cannot read is met by nothing, which rules its package out.
const Graph::Edge* Graph::dependency(const std::string& text, bool of_toolkit_part) {
    const auto [entry, is_new] = dependencies_[of_toolkit_part ? 1 : 0].try_emplace(text);
    if (is_new) {
        const std::optional<MatchSpec> spec = parse_if_supported(text);
        entry->second = {spec ? text : text + unreadable, spec ? reach_matching(*spec, of_toolkit_part) : Nodes{}};
    }
    return &entry->second;
}

const Graph::Edge* Graph::constraint(const std::string& text) {
    const auto [entry, is_new] = constraints_.try_emplace(text);
    if (is_new) {
        const std::optional<MatchSpec> spec = parse_if_supported(text);
        entry->second = {spec ? text : text + unreadable,
                         spec ? breaking(*spec) : named(std::string(package_name_in(text)))};
    }
    return &entry->second;
}

Graph::Nodes Graph::named(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? found->second : Nodes{};
}

Graph::Nodes Graph::matching(const MatchSpec& spec) const {
    Nodes found = named(spec.name());
    std::erase_if(found, [&](std::size_t i) { return nodes_[i].is_wildcard || !nodes_[i].candidate->satisfies(spec); });
    return found;
}

Graph::Nodes Graph::breaking(const MatchSpec& spec) const {
    Nodes found = named(spec.name());
    std::erase_if(found, [&](std::size_t i) { return nodes_[i].is_wildcard || nodes_[i].candidate->satisfies(spec); });
    return found;
}

} // namespace envrun
