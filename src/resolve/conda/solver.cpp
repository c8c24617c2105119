#include "resolve/conda/solver.hpp"

#include "resolve/conda/sat.hpp"

#include <set>

namespace envrun {
namespace {

using Demand = Sat::Demand;
using Demands = std::vector<Demand>;

// Most packages have a build for each version of these, so whichever is chosen first would settle them.
constexpr std::string_view anchors[] = {"cuda-version", "python"};

Demands demands_of(const std::vector<Request>& requests, const Graph& graph) {
    Demands demands;
    for (const Request& request : requests) {
        for (const MatchSpec& spec : request.wanted) {
            demands.push_back({Demand::Kind::one_of, graph.matching(spec)});
        }
        for (const MatchSpec& spec : request.limits) {
            demands.push_back({Demand::Kind::none_of, graph.breaking(spec)});
        }
        for (const std::string& name : request.forbidden) {
            demands.push_back({Demand::Kind::none_of, graph.named(name)});
        }
    }
    return demands;
}

Demands operator+(Demands first, const Demands& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Graph::Nodes nodes_of(const std::vector<LockedBundle>& bundles, const Graph& graph) {
    Graph::Nodes found;
    for (const LockedBundle& bundle : bundles) {
        for (const std::size_t node : graph.named(bundle.name)) {
            if (graph.nodes()[node].candidate->bundle == bundle) {
                found.push_back(node);
            }
        }
    }
    return found;
}

class Search {
public:
    Search(const Graph& graph, const Goal& goal, const Previous& previous)
        : graph_(graph), kept_(nodes_of(previous.kept, graph)), sat_(graph, kept_),
          requested_(demands_of(goal.requests, graph)), required_(requested_) {}

    std::optional<std::vector<LockedBundle>> run(const Strings& updated) {
        Sat::Result result = sat_.solve(required_);
        if (!result.is_solved) {
            return std::nullopt;
        }
        if (!kept_.empty()) {
            fix_newest_of(updated, result.chosen);
            result = solve_keeping_most();
        }
        return needed_bundles(with_best_anchors(result.chosen));
    }

private:
    [[nodiscard]] const Candidate& candidate(std::size_t node) const { return *graph_.nodes()[node].candidate; }

    // Demands, first of all, the best of each name that `chosen` has.
    template <class Names> [[nodiscard]] Demands best_of(const Names& names, const Graph::Nodes& chosen) const {
        Demands demands;
        for (const auto& name : names) {
            if (std::ranges::any_of(chosen, [&](std::size_t node) { return candidate(node).bundle.name == name; })) {
                demands.push_back({Demand::Kind::one_of, graph_.named(std::string(name))});
            }
        }
        return demands;
    }

    void fix_newest_of(const Strings& updated, const Graph::Nodes& chosen) {
        for (const std::size_t node : sat_.solve(best_of(updated, chosen) + required_).chosen) {
            if (has(updated, candidate(node).bundle.name)) {
                required_.push_back({Demand::Kind::one_of, {node}});
            }
        }
    }

    // Holds every kept package in place, and lets go of only those that stand in the way.
    Sat::Result solve_keeping_most() {
        const std::size_t fixed = required_.size();
        for (const std::size_t node : kept_) {
            Graph::Nodes others = graph_.named(candidate(node).bundle.name);
            std::erase(others, node);
            required_.push_back({Demand::Kind::none_of, others});
        }
        while (true) {
            Sat::Result result = sat_.solve(required_);
            if (result.is_solved) {
                return result;
            }
            std::erase_if(result.blamed, [&](std::size_t demand) { return demand < fixed; });
            for (const std::size_t demand : result.blamed) {
                required_[demand].nodes.clear();
            }
            if (result.blamed.empty()) {
                required_.resize(fixed);
            }
        }
    }

    // Keeps the versions of what was asked for, and takes the best anchors that go with them.
    Graph::Nodes with_best_anchors(const Graph::Nodes& chosen) {
        Demands same_versions;
        for (const Demand& demand : requested_) {
            const auto taken = std::ranges::find_first_of(demand.nodes, chosen);
            if (demand.kind == Demand::Kind::one_of && taken != demand.nodes.end()) {
                Demand& same = same_versions.emplace_back(demand);
                std::erase_if(same.nodes, [&](std::size_t node) {
                    return candidate(node).version != candidate(*taken).version ||
                           candidate(node).tracked_features > candidate(*taken).tracked_features;
                });
            }
        }
        return sat_.solve(best_of(anchors, chosen) + same_versions + required_).chosen;
    }

    [[nodiscard]] std::vector<LockedBundle> needed_bundles(const Graph::Nodes& chosen) const {
        std::set<std::size_t> unvisited(chosen.begin(), chosen.end());
        Graph::Nodes needed;
        const auto need = [&](const Graph::Nodes& nodes) {
            std::ranges::copy_if(nodes, std::back_inserter(needed),
                                 [&](std::size_t node) { return unvisited.erase(node) > 0; });
        };
        for (const Demand& demand : requested_) {
            need(demand.nodes);
        }
        std::vector<LockedBundle> bundles;
        while (!needed.empty()) {
            const Graph::Node& node = graph_.nodes()[needed.back()];
            needed.pop_back();
            for (const Graph::Edge* edge : node.needs) {
                need(edge->targets);
            }
            if (!node.candidate->bundle.name.starts_with("__")) {
                bundles.push_back(node.candidate->bundle);
            }
        }
        std::ranges::sort(bundles, {}, &LockedBundle::name);
        return bundles;
    }

    const Graph& graph_;
    Graph::Nodes kept_;
    Sat sat_;
    Demands requested_;
    Demands required_;
};

} // namespace

std::optional<std::vector<LockedBundle>> solve(Catalogue& catalogue, const Goal& goal, const Previous& previous) {
    const Graph graph(catalogue, goal);
    return Search(graph, goal, previous).run(previous.updated);
}

Conflict find_conflict(Catalogue& catalogue, const Goal& goal) {
    const Graph graph(catalogue, goal);
    Sat sat(graph, {});
    std::vector<Request> core = goal.requests;
    // From the end, so that of two equal explanations the one with the earlier requests stays.
    for (std::size_t i = core.size(); i-- > 0;) {
        std::vector<Request> fewer = core;
        fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
        if (!sat.solve(demands_of(fewer, graph)).is_solved) {
            core = std::move(fewer);
        }
    }
    return {core, sat.solve(demands_of(core, graph)).reason};
}

} // namespace envrun
