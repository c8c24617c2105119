#pragma once

#include "resolve/conda/catalogue.hpp"
#include "resolve/nvidia/source.hpp"

namespace envrun {

struct GpuSources {
    // The manifest, with `source` set to nvidia where conda's channels cannot supply a pin.
    Manifest manifest;
    std::vector<LockedBundle> archives;
};

// Archives in `kept` stay while the pin that chose them does.
GpuSources choose_gpu_sources(const Manifest& manifest, std::string_view platform,
                              const std::function<Catalogue&()>& catalogue, const NvidiaSource& nvidia,
                              const LockedPlatform& kept);

} // namespace envrun
