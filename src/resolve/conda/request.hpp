#pragma once

#include "manifests/match_spec.hpp"
#include "support/text.hpp"

namespace envrun {

// One thing that the manifest asks for, in conda's terms. A conflict is explained as a set of these.
struct Request {
    // In the manifest's words: "`cuda: 12.4`".
    std::string words;
    int line = 0;
    std::vector<MatchSpec> wanted{};
    // These hold only if the package is installed.
    std::vector<MatchSpec> limits{};
    Strings forbidden{};
};

struct Goal {
    std::vector<Request> requests;
    // From the host, NVIDIA or a bundle: a dependency on one of these counts as met.
    bool toolkit_is_supplied = false;
    bool cudnn_is_supplied = false;
    // But for a dependency on this package, which then has to fit the pin.
    bool judges_cudatoolkit = false;
    bool prefers_gpu_builds = false;
    // conda-forge's nvcc refuses some compilers that NVIDIA supports; then the requests hold the true bound.
    bool requests_bound_compiler = false;
};

} // namespace envrun
