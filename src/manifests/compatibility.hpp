#pragma once

#include "manifests/version.hpp"
#include "support/text.hpp"

// What envrun knows about CUDA releases. A release that these tables lack is allowed.
namespace envrun {

struct HostCompilers {
    std::string_view cuda;
    std::uint64_t newest_gcc;
    std::uint64_t newest_clang;
};

// The newest compilers that this release's nvcc accepts.
std::optional<HostCompilers> host_compilers_for(std::string_view cuda_release);

struct CudaComponent {
    enum class Default { never, if_available, always };

    std::string_view name;
    // The conda package with its headers and libraries; {} stands for the platform.
    std::string_view package;
    Default by_default;
};

const std::vector<CudaComponent>& cuda_components();

// conda-forge's name for a project on PyPI, which is the same for most.
std::string conda_name_of(std::string_view pypi_name);

// Whether a conda package is a piece of the CUDA toolkit, as libcublas is and cudnn and cuda-python are not.
bool is_toolkit_package(std::string_view name);

} // namespace envrun
