#include "resolve/conda/solver.hpp"

#include "resolve/conda/sat.hpp"

#include <fmt/format.h>
#include <set>
#include <utility>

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
            if (const LockedBundle& offered = graph.nodes()[node].candidate->bundle;
                offered.source == bundle.source && offered.path == bundle.path && offered.sha256 == bundle.sha256) {
                found.push_back(node);
            }
        }
    }
    return found;
}

// The nodes that the demands rule out directly, and those that need only such nodes. With Python pinned that
// is most of the graph, and libsolv's time grows with the square of the builds of one name.
std::vector<bool> ruled_out(const Demands& demands, const Graph& graph) {
    std::vector<bool> is_out(graph.nodes().size());
    for (const Demand& demand : demands) {
        const bool is_choice = demand.kind == Demand::Kind::one_of && !demand.nodes.empty();
        for (const std::size_t node :
             is_choice ? graph.named(graph.nodes()[demand.nodes[0]].candidate->bundle.name) : demand.nodes) {
            is_out[node] = is_out[node] || !is_choice || !has(demand.nodes, node);
        }
    }
    const auto is_unmet = [&](const Graph::Edge* edge) {
        return std::ranges::all_of(edge->targets, [&](std::size_t node) { return is_out[node]; });
    };
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (std::size_t node = is_out.size(); node-- > 0;) {
            if (!is_out[node] && std::ranges::any_of(graph.nodes()[node].needs, is_unmet)) {
                is_out[node] = has_changed = true;
            }
        }
    }
    return is_out;
}

class Search {
public:
    Search(const Graph& graph, const Goal& goal, const Previous& previous)
        : graph_(graph), requested_(demands_of(goal.requests, graph)), required_(requested_),
          is_out_(ruled_out(requested_, graph)), kept_(nodes_of(previous.kept, graph)), sat_(graph, kept_, is_out_),
          prefers_gpu_builds_(goal.prefers_gpu_builds) {
        std::erase_if(kept_, [&](std::size_t node) { return is_out_[node]; });
    }

    std::optional<std::vector<LockedBundle>> run(const Strings& updated) {
        Sat::Result result = sat_.solve(required_);
        if (!result.is_solved) {
            return std::nullopt;
        }
        if (prefers_gpu_builds_) {
            result = with_gpu_builds(result);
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

    // The newest PyTorch is often not built for the pinned CUDA, and its CPU build would be taken in silence.
    Sat::Result with_gpu_builds(Sat::Result result) {
        std::set<std::string> tried;
        const auto is_untried_cpu_build = [&](std::size_t node) {
            return contains(candidate(node).build, "cpu") && !has(kept_, node) &&
                   tried.insert(candidate(node).bundle.name).second;
        };
        for (auto cpu = result.chosen.end();
             (cpu = std::ranges::find_if(result.chosen, is_untried_cpu_build)) != result.chosen.end();) {
            Demand gpu{Demand::Kind::one_of, graph_.named(candidate(*cpu).bundle.name)};
            std::erase_if(gpu.nodes, [&](std::size_t node) {
                return !contains(candidate(node).build, "cuda") ||
                       candidate(node).tracked_features > candidate(*cpu).tracked_features;
            });
            if (Sat::Result better = sat_.solve(required_ + Demands{gpu}); better.is_solved) {
                required_.push_back(gpu);
                result = std::move(better);
            }
        }
        return result;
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
        const Demands holds = required_;
        Sat::Result result;
        while (!(result = sat_.solve(required_)).is_solved) {
            std::erase_if(result.blamed, [&](std::size_t demand) { return demand < fixed; });
            for (std::size_t demand = fixed; demand < holds.size(); ++demand) {
                if (result.blamed.empty() || has(result.blamed, demand)) {
                    required_[demand].nodes.clear();
                }
            }
        }
        // All that took part in a conflict were let go, and fewer may do. One that has left the solution may
        // come back in another version to let one that moved stay.
        for (std::size_t i = 0; i < kept_.size(); ++i) {
            required_[fixed + i].nodes = has(result.chosen, kept_[i]) ? holds[fixed + i].nodes : Graph::Nodes{};
        }
        for (std::size_t demand = fixed; demand < holds.size(); ++demand) {
            if (std::ranges::find_first_of(result.chosen, holds[demand].nodes) == result.chosen.end()) {
                continue;
            }
            if (Sat::Result held = sat_.solve(required_ + Demands{holds[demand]}); held.is_solved) {
                required_[demand] = holds[demand];
                result = std::move(held);
            }
        }
        return result;
    }

    // Keeps the versions of what was asked for, and takes the best anchors that go with them.
    Graph::Nodes with_best_anchors(const Graph::Nodes& chosen) {
        const auto could_be_better = [&](std::size_t node) {
            const std::string& name = candidate(node).bundle.name;
            return has(anchors, name) && !has(kept_, node) &&
                   std::ranges::any_of(graph_.named(name), [&](std::size_t other) {
                       return !is_out_[other] && graph_.nodes()[other].rank < graph_.nodes()[node].rank;
                   });
        };
        if (std::ranges::none_of(chosen, could_be_better)) {
            return chosen;
        }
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
            if (const bool is_virtual = node.candidate->bundle.sha256.empty(); !is_virtual) {
                bundles.push_back(node.candidate->bundle);
            }
        }
        std::ranges::sort(bundles, {}, &LockedBundle::name);
        return bundles;
    }

    const Graph& graph_;
    Demands requested_;
    Demands required_;
    std::vector<bool> is_out_;
    Graph::Nodes kept_;
    Sat sat_;
    bool prefers_gpu_builds_;
};

std::string_view why_unmet(const Graph::Edge& edge) {
    return !edge.targets.empty()         ? ""
           : edge.text.starts_with("__") ? ", which not every machine of this platform has"
           : contains(edge.text, "::")   ? ", and that name is taken from another channel, if from any"
                                         : ", which no channel has";
}

// What the last package of a conflict needs that the other requests rule out: once for each kind of need.
Strings unmet_needs(std::vector<Request> conflict, const Graph& graph) {
    constexpr std::size_t most_solves = 30;
    constexpr std::size_t most_reasons = 3;
    const auto subject = std::find_if(conflict.rbegin(), conflict.rend(), [](const Request& request) {
        return !request.wanted.empty() && !request.wanted.front().name().starts_with("__");
    });
    const auto wants_the_same = [&](const Request& other) {
        return !other.wanted.empty() && other.wanted.front().name() == subject->wanted.front().name();
    };
    if (subject == conflict.rend() || std::ranges::count_if(conflict, wants_the_same) > 1) {
        return {};
    }
    Graph::Nodes choices = graph.matching(subject->wanted.front());
    std::ranges::sort(choices, {}, [&](std::size_t node) { return graph.nodes()[node].rank; });
    subject->wanted.clear();
    const Demands others = demands_of(conflict, graph);
    Sat sat(graph, {}, ruled_out(others, graph));
    std::map<const Graph::Edge*, bool> verdicts;
    const auto find_unmet = [&](const std::vector<const Graph::Edge*>& edges, Demand::Kind kind) {
        const auto found = std::ranges::find_if(edges, [&](const Graph::Edge* edge) {
            if (!verdicts.contains(edge) && verdicts.size() < most_solves) {
                verdicts[edge] = !sat.solve(others + Demands{{kind, edge->targets}}).is_solved;
            }
            return verdicts.contains(edge) && verdicts[edge];
        });
        return found != edges.end() ? *found : nullptr;
    };
    Strings reasons;
    std::set<std::string_view> told;
    const Version* best = choices.empty() ? nullptr : graph.nodes()[choices.front()].candidate->version;
    for (const std::size_t choice : choices) {
        if (reasons.size() == most_reasons) {
            break;
        }
        const Graph::Node& node = graph.nodes()[choice];
        const Graph::Edge* edge = find_unmet(node.needs, Demand::Kind::one_of);
        edge = edge != nullptr ? edge : find_unmet(node.conflicts, Demand::Kind::none_of);
        if (edge != nullptr &&
            told.insert(node.candidate->version == best && contains(edge->text, "cuda") ? std::string_view(edge->text)
                                                                                        : package_name_in(edge->text))
                .second) {
            reasons.push_back(fmt::format("{} {} needs {}{}", node.candidate->bundle.name,
                                          node.candidate->bundle.version, edge->text, why_unmet(*edge)));
        }
    }
    return reasons;
}

} // namespace

std::optional<std::vector<LockedBundle>> solve(Catalogue& catalogue, const Goal& goal, const Previous& previous) {
    const Graph graph(catalogue, goal);
    return Search(graph, goal, previous).run(previous.updated);
}

Conflict find_conflict(Catalogue& catalogue, const Goal& goal) {
    const Graph graph(catalogue, goal);

    std::vector<Request> core = goal.requests;
    // From the end, so that of two equal explanations the one with the earlier requests stays.
    for (std::size_t i = core.size(); i-- > 0;) {
        std::vector<Request> fewer = core;
        fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
        const Demands demands = demands_of(fewer, graph);
        if (!Sat(graph, {}, ruled_out(demands, graph)).solve(demands).is_solved) {
            core = std::move(fewer);
        }
    }
    return {core, join(unmet_needs(core, graph), "; ")};
}

} // namespace envrun
