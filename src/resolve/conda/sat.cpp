#include "resolve/conda/sat.hpp"

#include <fmt/format.h>

// libsolv's headers name a field with what is a keyword in C++20.
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#define requires requires_ // NOLINT(readability-identifier-naming)
#include <solv/pool.h>
#include <solv/repo.h>
#include <solv/solver.h>
#undef requires

namespace envrun {
namespace {

// libsolv keeps the numbers 0 and 1 for itself.
constexpr Id first_solvable = 2;

struct IdQueue : Queue {
    IdQueue() : Queue() { queue_init(this); }
    IdQueue(const IdQueue&) = delete;
    IdQueue& operator=(const IdQueue&) = delete;
    ~IdQueue() { queue_free(this); }

    [[nodiscard]] std::span<const Id> ids() const { return {elements, static_cast<std::size_t>(count)}; }
};

} // namespace

Sat::Sat(const Graph& graph, const Graph::Nodes& favoured, std::vector<bool> excluded)
    : excluded_(std::move(excluded)), pool_(pool_create(), pool_free) {
    Pool* pool = pool_.get();
    pool_set_flag(pool, POOL_FLAG_FORBIDSELFCONFLICTS, 1);
    Repo* repo = repo_create(pool, "channels");
    std::unordered_map<const Graph::Edge*, Id> ids;
    const auto id_of = [&](const Graph::Edge* edge) {
        const auto [entry, is_new] = ids.try_emplace(edge);
        if (is_new) {
            entry->second = pool_str2id(pool, fmt::format("edge {}", ids.size()).c_str(), 1);
        }
        return entry->second;
    };
    std::vector<bool> is_favoured(graph.nodes().size());
    for (const std::size_t node : favoured) {
        is_favoured[node] = true;
    }
    for (std::size_t i = 0; i < graph.nodes().size(); ++i) {
        const Graph::Node& node = graph.nodes()[i];
        Solvable* solvable = pool_id2solvable(pool, repo_add_solvable(repo));
        solvable->name = pool_str2id(pool, node.candidate->bundle.name.c_str(), 1);
        // The rank stands in for the version: libsolv prefers the highest.
        constexpr std::size_t top = 9'999'999;
        solvable->evr = pool_str2id(pool, std::to_string(is_favoured[i] ? top : top - 1 - node.rank).c_str(), 1);
        solvable->arch = ARCH_NOARCH;
        if (excluded_[i]) {
            continue;
        }
        solvable_add_idarray(solvable, SOLVABLE_PROVIDES, solvable->name);
        for (const Graph::Edge* edge : node.needs) {
            solvable_add_idarray(solvable, SOLVABLE_REQUIRES, id_of(edge));
        }
        for (const Graph::Edge* edge : node.conflicts) {
            solvable_add_idarray(solvable, SOLVABLE_CONFLICTS, id_of(edge));
        }
    }
    pool_createwhatprovides(pool);
    for (const auto& [edge, id] : ids) {
        pool_set_whatprovides(pool, id, providers(edge->targets));
    }
}

int Sat::providers(Graph::Nodes nodes) {
    std::ranges::sort(nodes);
    IdQueue queue;
    for (const std::size_t node : nodes) {
        if (!excluded_[node]) {
            queue_push(&queue, static_cast<Id>(node) + first_solvable);
        }
    }
    return pool_queuetowhatprovides(pool_.get(), &queue);
}

Sat::Result Sat::solve(const std::vector<Demand>& demands) {
    IdQueue jobs;
    for (const Demand& demand : demands) {
        // libsolv would pass over a choice among nothing.
        if (demand.kind == Demand::Kind::one_of &&
            std::ranges::all_of(demand.nodes, [&](std::size_t node) { return excluded_[node]; })) {
            return {false, {}, {static_cast<std::size_t>(&demand - demands.data())}};
        }
        queue_push2(&jobs,
                    SOLVER_SOLVABLE_ONE_OF | (demand.kind == Demand::Kind::one_of ? SOLVER_INSTALL : SOLVER_ERASE),
                    providers(demand.nodes));
    }
    const std::unique_ptr<Solver, decltype(&solver_free)> solver(solver_create(pool_.get()), solver_free);
    const int problems = solver_solve(solver.get(), &jobs);
    Result result;
    result.is_solved = problems == 0;
    if (result.is_solved) {
        IdQueue decisions;
        solver_get_decisionqueue(solver.get(), &decisions);
        for (const Id decision : decisions.ids()) {
            if (decision >= first_solvable) {
                result.chosen.push_back(static_cast<std::size_t>(decision - first_solvable));
            }
        }
        return result;
    }
    for (int problem = 1; problem <= problems; ++problem) {
        IdQueue rules;
        solver_findallproblemrules(solver.get(), problem, &rules);
        for (const Id rule : rules.ids()) {
            if (solver_ruleclass(solver.get(), rule) == SOLVER_RULE_JOB) {
                result.blamed.push_back(static_cast<std::size_t>(solver_rule2jobidx(solver.get(), rule) / 2));
            }
        }
    }
    return result;
}

} // namespace envrun
