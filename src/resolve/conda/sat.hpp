#pragma once

#include "resolve/conda/graph.hpp"

struct s_Pool;

namespace envrun {

// libsolv, over a Graph.
class Sat {
public:
    // Earlier demands get the better choices.
    struct Demand {
        enum class Kind { one_of, none_of };
        Kind kind;
        Graph::Nodes nodes;
    };

    struct Result {
        bool is_solved = false;
        Graph::Nodes chosen;
        // Otherwise: the positions of the demands that are involved, and a requirement that could not be met.
        std::vector<std::size_t> blamed;
        std::string reason;
    };

    // The `favoured` nodes rank above all others of their name.
    Sat(const Graph& graph, const Graph::Nodes& favoured);

    Result solve(const std::vector<Demand>& demands);

private:
    int providers(Graph::Nodes nodes);

    const Graph& graph_;
    std::unique_ptr<s_Pool, void (*)(s_Pool*)> pool_;
    std::unordered_map<int, const Graph::Edge*> edges_;
};

} // namespace envrun
