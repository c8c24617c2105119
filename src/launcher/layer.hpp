#pragma once

#include "launcher/plan.hpp"
#include "shims/layout.hpp"

namespace envrun {

// The project's own Python packages: a venv over the environment, in .envrun/NAME beside the manifest.
class Layer {
public:
    Layer(const Project& project, const Plan& plan);

    [[nodiscard]] const Path& folder() const { return folder_; }
    [[nodiscard]] Path site_packages() const;
    [[nodiscard]] Path scripts() const { return folder_ / layout::scripts; }
    [[nodiscard]] Path python() const { return scripts() / file_name_of(layout::python); }
    // Starts that Python as a job, from anywhere.
    [[nodiscard]] Path pinned_python() const { return folder_ / "pinned" / file_name_of(layout::python); }
    [[nodiscard]] const std::string& manifest_name() const { return manifest_name_; }
    [[nodiscard]] Path state_file() const { return folder_ / "envrun-state"; }

    // False without a pinned Python that has venvs, and in a checkout that cannot be written to.
    [[nodiscard]] bool is_possible() const;
    // Whether it leads to this plan's environment. A staged copy of one takes the layer as it is.
    [[nodiscard]] bool is_linked() const {
        return is_supported_ &&
               (plan_.is_staged ? state_.one("python") == plan_.environment.python_with_abi()
                                : state_.one("environment") == plan_.environment.root) &&
               state_.one("folder") == folder_.string();
    }
    [[nodiscard]] bool has_local_requirements() const {
        return state_.one("requirements") == plan_.local_requirements_key;
    }
    // Whether nothing has been installed or removed since it was last checked against the pins.
    [[nodiscard]] bool is_checked() const { return state_.one("stamp") == file_stamp(site_packages()); }
    [[nodiscard]] bool needs_work() const {
        return !plan_.is_staged && !(is_linked() && has_local_requirements() && is_checked()) && is_possible();
    }

    Records& state() { return state_; }

private:
    const Plan& plan_;
    Path folder_;
    std::string manifest_name_;
    bool is_supported_;
    Records state_;
};

} // namespace envrun
