#include "launcher/layer.hpp"

#include "manifests/version.hpp"

namespace envrun {

namespace {

// In a folder that others can write to, such as /tmp, one of them might have made it.
bool is_trusted(const Path& layer, const Project& project) {
    return is_owned_by_this_user(layer) || have_same_owner(layer, project.manifest_file);
}

} // namespace

Layer::Layer(const Project& project, const Plan& plan)
    : plan_(plan), folder_(project.folder / ".envrun" / project.manifest_file.stem()),
      manifest_name_(project.manifest_file.filename().string()),
      // A separator would split the folder's entry in PATH.
      is_supported_(!plan.environment.python.empty() &&
                    Version(plan.environment.python) >= Version(on_windows ? "3.7" : "3.4") &&
                    !contains(folder_.string(), list_separator)),
      state_(is_supported_ && is_trusted(folder_, project) ? Records::load(state_file()).value_or(Records())
                                                           : Records()) {}

Path Layer::site_packages() const {
    return (on_windows ? folder_ / "Lib" : folder_ / "lib" / ("python" + plan_.environment.python_with_abi())) /
           "site-packages";
}

bool Layer::is_possible() const {
    Path nearest = folder_;
    while (is_supported_ && !path_exists(nearest)) {
        nearest = nearest.parent_path();
    }
    return is_supported_ && is_writable(nearest) && (is_owned_by_this_user(nearest) || nearest != folder_);
}

} // namespace envrun
