#include "support/relative_path.hpp"

#include "shims/slices.hpp"

namespace envrun {

std::optional<std::string> confined_path(std::string_view path, std::string_view base) {
    if (path.starts_with('/') || path.find('\0') != std::string_view::npos) {
        return std::nullopt;
    }
    std::string result(base);
    while (!path.empty()) {
        const std::string_view part = take_field(path, '/');
        if (part == "..") {
            if (result.empty()) {
                return std::nullopt;
            }
            result.resize(folder_of(result).size());
        } else if (!part.empty() && part != ".") {
            result.append(result.empty() ? "" : "/").append(part);
        }
    }
    return result;
}

} // namespace envrun
