#include "support/parallel.hpp"

#include <algorithm>
#include <sched.h>

namespace envrun {

std::size_t usable_cores() {
    // Beyond this the disk is the limit, and a shared login node has other users.
    constexpr int most = 16;
    cpu_set_t cores;
    return static_cast<std::size_t>(sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min(CPU_COUNT(&cores), most)
                                                                                    : most);
}

} // namespace envrun
