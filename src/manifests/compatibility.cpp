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

constexpr std::pair<std::string_view, std::string_view> conda_names_by_pypi_name[] = {
    {"torch", "pytorch"},
    {"sklearn", "scikit-learn"},
    {"opencv-python", "py-opencv"},
    {"opencv-python-headless", "py-opencv"},
    {"tables", "pytables"},
    {"matplotlib", "matplotlib-base"},
    {"msgpack", "msgpack-python"},
    {"graphviz", "python-graphviz"},
    {"tzdata", "python-tzdata"},
    {"xxhash", "python-xxhash"},
    {"torch-geometric", "pytorch_geometric"},
};

} // namespace

std::optional<HostCompilers> host_compilers_for(std::string_view cuda_release) {
    const auto* found = std::ranges::find(host_compilers, cuda_release, &HostCompilers::cuda);
    return found != std::end(host_compilers) ? std::optional(*found) : std::nullopt;
}

const std::vector<CudaComponent>& cuda_components() {
    using enum CudaComponent::Default;
    static const std::vector<CudaComponent> components = {
        {"nvcc", "cuda-nvcc-impl", always},
        {"cudart", "cuda-cudart-dev", always},
        {"cublas", "libcublas-dev", always},
        {"cufft", "libcufft-dev", always},
        {"curand", "libcurand-dev", always},
        {"cusolver", "libcusolver-dev", always},
        {"cusparse", "libcusparse-dev", always},
        {"nvrtc", "cuda-nvrtc-dev", always},
        {"nvjitlink", "libnvjitlink-dev", always},
        {"nvtx", "cuda-nvtx-dev", if_available},
        {"profiler-api", "cuda-profiler-api", if_available},
        {"cccl", "cuda-cccl_{}", never},
        {"cupti", "cuda-cupti-dev", never},
        {"cufile", "libcufile-dev", never},
        {"npp", "libnpp-dev", never},
        {"nvjpeg", "libnvjpeg-dev", never},
        {"nvfatbin", "libnvfatbin-dev", never},
        {"nvml", "cuda-nvml-dev", never},
        {"cuobjdump", "cuda-cuobjdump", never},
        {"nvdisasm", "cuda-nvdisasm", never},
        {"nvprune", "cuda-nvprune", never},
        {"gdb", "cuda-gdb", never},
        {"sanitizer", "cuda-sanitizer-api", never},
    };
    return components;
}

std::string conda_name_of(std::string_view pypi_name) {
    const auto* found =
        std::ranges::find(conda_names_by_pypi_name, pypi_name, &std::pair<std::string_view, std::string_view>::first);
    return std::string(found != std::end(conda_names_by_pypi_name) ? found->second : pypi_name);
}

bool is_toolkit_package(std::string_view name) {
    return matches_any_glob(name, toolkit_packages) || matches_any_glob(head(name, name.find('-')), toolkit_libraries);
}

} // namespace envrun
