#include "launcher/architectures.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

struct BuildSystem {
    const char* variable;
    std::string_view separator;
    std::string (*spell)(const CudaArch&);
};

std::string plain_number(const CudaArch& arch) { return std::to_string(arch.number); }

constexpr BuildSystem build_systems[] = {
    {"CUDAARCHS", ";", [](const CudaArch& arch) { return arch.code(); }},
    {"TORCH_CUDA_ARCH_LIST", ";",
     [](const CudaArch& arch) {
         return fmt::format("{}.{}{}{}", arch.number / 10, arch.number % 10, arch.suffix, arch.with_ptx ? "+PTX" : "");
     }},
    {"TCNN_CUDA_ARCHITECTURES", ";", plain_number},
    {"cuda_archs", " ", plain_number},
    {"CUPY_NVCC_GENERATE_CODE", ";",
     [](const CudaArch& arch) {
         return fmt::format("arch=compute_{0},code=sm_{0}", arch.code()) +
                (arch.with_ptx ? fmt::format(";arch=compute_{0},code=compute_{0}", arch.code()) : "");
     }},
};

// PyTorch rejects an architecture that it has no name for. These are for embedded boards that have no
// x86-64 host, so a default loses nothing without them.
constexpr std::string_view embedded_only = "32:53:62:72:87:88:101:110";

} // namespace

Strings default_architectures(const Strings& gpus, const Strings& supported_by_nvcc) {
    Strings chosen;
    for (const std::string& gpu : gpus) {
        std::uint64_t best = 0;
        for (const std::string& supported : supported_by_nvcc) {
            if (parse_number(supported) <= parse_number(gpu) && !matches_any_glob(supported, embedded_only)) {
                best = std::max(best, parse_number(supported).value_or(0));
            }
        }
        if (best > 0) {
            chosen.push_back(best == parse_number(gpu) ? gpu : std::to_string(best) + "+PTX");
        }
    }
    if (chosen.empty()) {
        std::ranges::copy_if(supported_by_nvcc, std::back_inserter(chosen),
                             [](const std::string& arch) { return !matches_any_glob(arch, embedded_only); });
    }
    return chosen;
}

Variables architecture_variables(const Strings& architectures) {
    std::map<std::pair<std::uint64_t, std::string>, CudaArch> sorted;
    for (const std::string& text : architectures) {
        if (const std::optional<CudaArch> arch = CudaArch::parse(text)) {
            sorted.try_emplace({arch->number, arch->suffix}, *arch).first->second.with_ptx |= arch->with_ptx;
        }
    }
    Variables variables;
    for (const BuildSystem& system : build_systems) {
        Strings spelled;
        for (const auto& [order, arch] : sorted) {
            if (std::string word = system.spell(arch); !has(spelled, word)) {
                spelled.push_back(std::move(word));
            }
        }
        if (!spelled.empty()) {
            variables[system.variable] = join(spelled, system.separator);
        }
    }
    return variables;
}

} // namespace envrun
