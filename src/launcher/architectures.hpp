#pragma once

#include "manifests/job_options.hpp"
#include "support/process.hpp"

namespace envrun {

// What to compile for when the manifest does not say: the GPUs that nvcc knows, PTX for those that are newer
// than it, and with no usable GPU all that it supports.
Strings default_architectures(const Strings& gpus, const Strings& supported_by_nvcc);

// Each build system's variable, in its own spelling.
Variables architecture_variables(const Strings& architectures);

} // namespace envrun
