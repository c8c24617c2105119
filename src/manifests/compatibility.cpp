#include "manifests/compatibility.hpp"

namespace envrun {
namespace {

constexpr HostCompilers host_compilers[] = {
    {"12.0", 12, 14}, {"12.1", 12, 15}, {"12.2", 12, 16}, {"12.3", 12, 16}, {"12.4", 13, 17},
    {"12.5", 13, 17}, {"12.6", 13, 18}, {"12.8", 14, 19}, {"12.9", 14, 19}, {"13.0", 15, 20},
    {"13.1", 15, 21}, {"13.2", 15, 21}, {"13.3", 15, 21}, {"13.4", 16, 22}, {"13.5", 16, 22},
};

constexpr std::string_view toolkit_packages =
    "cudatoolkit:cuda-cccl:cuda-cccl_*:cuda-crt*:cuda-cudart*:cuda-culibos*:cuda-cuobjdump:cuda-cupti*:cuda-cuxxfilt:"
    "cuda-driver-dev*:cuda-gdb:cuda-nvcc*:cuda-nvdisasm:cuda-nvml-dev:cuda-nvprune:cuda-nvrtc*:cuda-nvtx*:cuda-nvvm*:"
    "cuda-opencl*:cuda-profiler-api:cuda-sanitizer-api:libnvptxcompiler*";

// Each also has a -dev and a -static package.
constexpr std::string_view toolkit_libraries =
    "libcublas:libcufft:libcufile:libcurand:libcusolver:libcusparse:libnpp:libnvfatbin:libnvjitlink:libnvjpeg";

} // namespace

std::optional<HostCompilers> host_compilers_for(std::string_view cuda_release) {
    const auto* found = std::ranges::find(host_compilers, cuda_release, &HostCompilers::cuda);
    return found != std::end(host_compilers) ? std::optional(*found) : std::nullopt;
}

const std::vector<CudaComponent>& cuda_components() {
    static const std::vector<CudaComponent> components = {
        {"nvcc", "cuda-nvcc-impl", true},
        {"cudart", "cuda-cudart-dev", true},
        {"cublas", "libcublas-dev", true},
        {"cufft", "libcufft-dev", true},
        {"curand", "libcurand-dev", true},
        {"cusolver", "libcusolver-dev", true},
        {"cusparse", "libcusparse-dev", true},
        {"nvrtc", "cuda-nvrtc-dev", true},
        {"nvjitlink", "libnvjitlink-dev", true},
        {"nvtx", "cuda-nvtx-dev", true},
        {"profiler-api", "cuda-profiler-api", true},
        {"cccl", "cuda-cccl_{}", false},
        {"cupti", "cuda-cupti-dev", false},
        {"cufile", "libcufile-dev", false},
        {"npp", "libnpp-dev", false},
        {"nvjpeg", "libnvjpeg-dev", false},
        {"nvfatbin", "libnvfatbin-dev", false},
        {"nvml", "cuda-nvml-dev", false},
        {"cuobjdump", "cuda-cuobjdump", false},
        {"nvdisasm", "cuda-nvdisasm", false},
        {"nvprune", "cuda-nvprune", false},
        {"gdb", "cuda-gdb", false},
        {"sanitizer", "cuda-sanitizer-api", false},
    };
    return components;
}

bool is_toolkit_package(std::string_view name) {
    return matches_any_glob(name, toolkit_packages) || matches_any_glob(head(name, name.find('-')), toolkit_libraries);
}

} // namespace envrun
