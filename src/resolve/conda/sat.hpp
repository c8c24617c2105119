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
        // Otherwise: the positions of the demands that are involved.
        std::vector<std::size_t> blamed;
    };

    // The `favoured` nodes rank above all others of their name. The `excluded` are left out altogether.
    Sat(const Graph& graph, const Graph::Nodes& favoured, std::vector<bool> excluded);

    Result solve(const std::vector<Demand>& demands);

private:
    int providers(Graph::Nodes nodes);

    std::vector<bool> excluded_;
    std::unique_ptr<s_Pool, void (*)(s_Pool*)> pool_;
};

} // namespace envrun
