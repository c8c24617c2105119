#pragma once

#include "resolve/conda/catalogue.hpp"
#include "resolve/conda/request.hpp"

#include <deque>

namespace envrun {

// The packages that a goal can reach, with every requirement matched to those that meet it. This is where
// conda's rules end: the solver sees only numbered nodes and sets of them.
class Graph {
public:
    using Nodes = std::vector<std::size_t>;

    struct Edge {
        std::string text;
        Nodes targets;
    };

    struct Node {
        const Candidate* candidate;
        // A lower rank is better.
        std::size_t rank;
        // Stands for any value of a virtual package, so that a solve can show that the given one is to blame.
        bool is_wildcard;
        std::vector<const Edge*> needs{};
        std::vector<const Edge*> conflicts{};
    };

    Graph(Catalogue& catalogue, const Goal& goal);

    [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }
    [[nodiscard]] Nodes named(const std::string& name) const;
    [[nodiscard]] Nodes matching(const MatchSpec& spec) const;
    [[nodiscard]] Nodes breaking(const MatchSpec& spec) const;

private:
    std::size_t reach(const Candidate& candidate, std::size_t rank, bool is_wildcard = false);
    Nodes reach_matching(const MatchSpec& spec, bool only_own_release);
    const Edge* dependency(const std::string& text, bool of_toolkit_part);
    const Edge* constraint(const std::string& text);

    Catalogue& catalogue_;

    std::deque<Node> nodes_;
    std::unordered_map<const Candidate*, std::size_t> numbers_;
    std::unordered_map<std::string, Nodes> by_name_;
    std::map<std::string, Candidate> wildcards_;
    std::unordered_map<std::string, Edge> dependencies_[2];
    std::unordered_map<std::string, Edge> constraints_;
};

} // namespace envrun
