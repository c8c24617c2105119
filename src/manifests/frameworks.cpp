#include "manifests/frameworks.hpp"

#include "manifests/version_range.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// The `oldest` release is the one that the framework was built with. Later ones do while the sonames stay.
struct Need {
    std::string_view oldest;
    std::string_view below;
};

struct Rule {
    std::string_view packages; // colon-separated patterns
    std::string_view versions;
    Need cuda;
    Need cudnn;
};

constexpr std::string_view tensorflow = "tensorflow:tensorflow-gpu";

constexpr Rule rules[] = {
    {tensorflow, ">=1.15,<2.1", {"10.0", "10.1"}, {"7.4", "8"}},
    {tensorflow, ">=2.1,<2.4", {"10.1", "10.2"}, {"7.6", "8"}},
    {tensorflow, "2.4.*", {"11.0", "12"}, {"8.0", "9"}},
    {tensorflow, ">=2.5,<2.12", {"11.2", "12"}, {"8.1", "9"}},
    {tensorflow, ">=2.12,<2.14", {"11.8", "12"}, {"8.6", "9"}},
    {tensorflow, "2.14.*", {"11.8", "12"}, {"8.7", "9"}},
    {tensorflow, "2.15.*", {"12.2", "13"}, {"8.9", "9"}},
    {tensorflow, ">=2.16,<2.18", {"12.3", "13"}, {"8.9", "9"}},
    {tensorflow, ">=2.18,<2.22", {"12.5", "13"}, {"9.3", "10"}},
    {"mxnet-cu100", "1.9.*", {"10.0", "10.1"}, {"7.6", "8"}},
    {"mxnet-cu101", "1.9.*", {"10.1", "10.2"}, {"7.6", "8"}},
    {"mxnet-cu102", "1.9.*", {"10.2", "11"}, {"8.2", "9"}},
    {"mxnet-cu110", "1.9.*", {"11.0", "11.1"}, {"8.0", "9"}},
    {"mxnet-cu112", "1.9.*", {"11.2", "12"}, {"8.1", "9"}},
    {"jittor", "1.3.*", {}, {"7.0", "9"}},
    {"cupy-cuda11x", "*", {"11.2", "12"}, {}},
    {"cupy-cuda12x", "*", {"12.0", "13"}, {}},
    {"cupy-cuda13x", "*", {"13.0", "14"}, {}},
    {"jax-cuda12-plugin", ">=0.4.26,<0.4.29", {"12.1", "13"}, {"8.9", "9"}},
    {"jax-cuda12-plugin", ">=0.4.31,<0.7.1", {"12.1", "13"}, {"9.1", "10"}},
    {"jax-cuda12-plugin", ">=0.7.1,<0.9", {"12.1", "13"}, {"9.8", "10"}},
    // These carry their CUDA inside; later ones ask for NVIDIA's wheels.
    {"torch", ">=1.7,<1.13", {"10.2", "11"}, {}},
};

// Builds such as 2.0.1+cu118 have cuDNN in torch/lib.
constexpr std::pair<std::string_view, std::string_view> cudnn_inside_torch[] = {
    {"1.12.*+cu11?", "8.3"}, {"1.13.*+cu116", "8.3"}, {"1.13.*+cu117", "8.5"}, {"2.0.*+cu117", "8.5"},
    {"2.0.*+cu118", "8.7"},  {"2.1.*+cu118", "8.7"},  {"2.1.*+cu121", "8.9"},
};

constexpr std::pair<std::string_view, std::string_view> defaults_by_package[] = {
    // Otherwise Jittor downloads these, and a toolkit of its own, when it is imported.
    {"jittor", "use_mkl=0 use_cutt=0 use_cutlass=0 use_nccl=0 use_mpi=0 JTCUDA_VERSION=0"},
};

struct Demand {
    std::string user;
    std::string oldest;
    std::string below;
};

// The same soname, and nothing missing.
Demand same_major(const std::string& user, const Version& version) {
    return {user, version.release(), std::to_string(version.number(0) + 1)};
}

void add_demands(const Stack& stack, const std::string& name, const std::string& text, std::vector<Demand>& cuda,
                 std::vector<Demand>& cudnn) {
    const Version version(head(text, text.find('+')));
    const std::string user = fmt::format("{} {}", name, text);
    const std::string_view build = tail(text, text.find('+'));
    if (matches_any_glob(name, "nvidia-cuda-runtime:nvidia-cuda-runtime-cu??")) {
        cuda.push_back(same_major(user, version));
    } else if (matches_glob(name, "nvidia-cudnn-cu??")) {
        cudnn.push_back(same_major(user, version));
    } else if (name == "torch" && build.starts_with("+cu") && parse_number(tail(build, 3))) {
        const std::uint64_t number = parse_number(tail(build, 3)).value_or(0);
        cuda.push_back(same_major(user, Version(fmt::format("{}.{}", number / 10, number % 10))));
    }
    for (const auto& [pattern, inside] : cudnn_inside_torch) {
        if (name == "torch" && matches_glob(text, pattern)) {
            cudnn.push_back(same_major(user, Version(inside)));
        }
    }
    for (const Rule& rule : rules) {
        if (matches_any_glob(name, rule.packages) && build.empty() && VersionRange(rule.versions).contains(version)) {
            for (const auto& [need, demands] : {std::pair(rule.cuda, &cuda), std::pair(rule.cudnn, &cudnn)}) {
                if (!need.oldest.empty() && !has(stack.from_wheels, demands == &cuda ? "cuda" : "cudnn")) {
                    demands->push_back({user, std::string(need.oldest), std::string(need.below)});
                }
            }
        }
    }
}

const Demand* first_unmet(const std::vector<Demand>& demands, const std::string& pinned) {
    const auto found = std::ranges::find_if(demands, [&](const Demand& demand) {
        return !pinned.empty() && (Version(contains(pinned, ".") ? pinned : pinned + ".999") < Version(demand.oldest) ||
                                   Version(pinned) >= Version(demand.below));
    });
    return found != demands.end() ? &*found : nullptr;
}

// The release that meets the most exacting demand; for a pin that is too new, the last that does.
std::string working_pin(std::string_view key, const std::vector<Demand>& demands, const std::string& pinned) {
    const Demand& newest =
        *std::ranges::max_element(demands, {}, [](const Demand& demand) { return Version(demand.oldest); });
    const bool is_too_new = Version(pinned) >= Version(newest.below);
    const std::string last = key == "cudnn" && newest.below == "9"   ? "8.9"
                             : key == "cuda" && newest.below == "12" ? "11.8"
                                                                     : newest.oldest;
    return fmt::format("`{}: {}`", key, is_too_new ? last : newest.oldest);
}

// nvidia-nccl-cu12 and nvidia-nccl-cu13 install the same files.
void check_twins(const Stack& stack) {
    std::map<std::string_view, std::string_view> by_library;
    for (const auto& [name, version] : stack.wheels) {
        if (matches_glob(name, "nvidia-*-cu??")) {
            if (const auto [twin, is_new] = by_library.emplace(head(name, name.rfind('-')), name); !is_new) {
                throw Error(fmt::format("{} and {} cannot be installed together", twin->second, name),
                            "they are one library for two CUDA versions, and have the same files",
                            "choose builds of the frameworks that use the same CUDA");
            }
        }
    }
}

} // namespace

void check_stack(const Stack& stack) {
    check_twins(stack);
    std::vector<Demand> cuda;
    std::vector<Demand> cudnn;
    for (const auto& [name, version] : stack.wheels) {
        add_demands(stack, name, version, cuda, cudnn);
    }
    Strings pins;
    Strings needs;
    Strings cures;
    for (const auto& [key, title, demands, pinned] :
         {std::tuple("cuda", "CUDA", &cuda, &stack.cuda), std::tuple("cudnn", "cuDNN", &cudnn, &stack.cudnn)}) {
        if (const Demand* unmet = first_unmet(*demands, *pinned)) {
            pins.push_back(fmt::format("{} {}", title, Version(*pinned).release()));
            needs.push_back(
                fmt::format("{} needs {} {} or later, below {}", unmet->user, title, unmet->oldest, unmet->below));
            cures.push_back(working_pin(key, *demands, *pinned));
        }
    }
    if (!pins.empty()) {
        throw Error(fmt::format("the Python packages cannot run with the pinned {}", listing(pins)), join(needs, "; "),
                    fmt::format("write {}, or choose a build of the framework for these pins", listing(cures)));
    }
}

Strings framework_defaults(const Strings& package_names) {
    Strings variables;
    for (const auto& [name, assignments] : defaults_by_package) {
        if (has(package_names, name)) {
            std::ranges::move(words(assignments), std::back_inserter(variables));
        }
    }
    return variables;
}

} // namespace envrun
