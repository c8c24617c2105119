#pragma once

#include "fetch/network.hpp"
#include "launcher/environment.hpp"
#include "manifests/lock.hpp"

namespace envrun {

// What uv chose for one project.
struct Resolved {
    LockedBundle bundle;
    // Where this machine finds it.
    std::string address;
    // Of all its files that fit the platform.
    Strings alternatives{};
};

struct Resolution {
    Strings lines;
    Strings constraints;
    // These versions are kept if they can be.
    std::vector<LockedBundle> preferred;
    std::string platform;
    std::string glibc;
    std::string python;
    Strings options;
};

// The uv of an environment, with that environment's Python and the user's index settings.
class Uv {
public:
    // `variables` are those of a job in the environment.
    Uv(const Environment& environment, Variables variables, Path project, const Network& network);

    [[nodiscard]] std::vector<Resolved> resolve(const Resolution& resolution) const;

    // Runs a uv command that builds: with the environment's packages, as PyTorch's extensions need, or in
    // isolation if the build needs a package that is not among them.
    void build(const Strings& arguments, const std::string& what) const;

    [[nodiscard]] const std::string& python() const { return python_; }

private:
    [[nodiscard]] Outcome run(const Strings& arguments) const;

    std::string program_;
    std::string python_;
    Variables variables_;
    Path project_;
    // The user's uv.toml, if any. The project's own would make the lock depend on more than the manifest.
    Path settings_file_;
    const Network& network_;
};

} // namespace envrun
