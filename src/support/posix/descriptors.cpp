#include "support/descriptors.hpp"

#include "support/files.hpp"

#include <fcntl.h>

namespace envrun {
namespace {

int number_of(const std::string& descriptor) { return static_cast<int>(parse_number(descriptor).value_or(0)); }

} // namespace

Strings open_descriptors() {
    Strings descriptors = list_folder("/proc/self/fd");
    // The listing's own is closed again by now.
    std::erase_if(descriptors, [](const std::string& name) { return fcntl(number_of(name), F_GETFD) < 0; });
    return descriptors;
}

void keep_on_exec_only(const Strings& descriptors) {
    for (const std::string& name : open_descriptors()) {
        if (!has(descriptors, name)) {
            fcntl(number_of(name), F_SETFD, FD_CLOEXEC);
        }
    }
}

} // namespace envrun
