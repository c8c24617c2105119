#include "resolve/conda/goal.hpp"

#include "manifests/compatibility.hpp"
#include "resolve/conda/availability.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

template <class... Arguments> MatchSpec spec(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    return MatchSpec(fmt::format(pattern, std::forward<Arguments>(arguments)...));
}

class Translation {
public:
    Translation(const Manifest& manifest, std::string_view platform, const std::string& cuda_release,
                Catalogue& catalogue)
        : manifest_(manifest), platform_(platform), is_linux_(platform.starts_with("linux")), cuda_(cuda_release),
          catalogue_(catalogue) {}

    Goal run() {
        add_cuda();
        add_pin("python", manifest_.python);
        goal_.cudnn_is_supplied = manifest_.cudnn.source == "nvidia" || manifest_.has_bundle("cudnn");
        if (!goal_.cudnn_is_supplied) {
            add_pin("cudnn", manifest_.cudnn);
        }
        goal_.cudnn_is_supplied = goal_.cudnn_is_supplied || manifest_.cudnn.is_host();
        add_compiler();
        for (const Written& package : manifest_.packages) {
            add({fmt::format("`{}`", package.text), package.line, {MatchSpec(package.text)}});
        }
        add_installers();
        add_machine();
        for (const Request& request : goal_.requests) {
            for (const MatchSpec& wanted : request.wanted) {
                check_exists(manifest_, platform_, request, wanted, catalogue_);
            }
        }
        return goal_;
    }

private:
    Request& add(Request request) { return goal_.requests.emplace_back(std::move(request)); }

    void add_pin(std::string_view key, const Pin& pin) {
        if (pin.is_pinned()) {
            add({words_for(key, pin), pin.line, {spec("{} {}", key, pin.range())}});
        } else if (pin.is_host()) {
            add({words_for(key, pin), pin.line, {}, {}, {std::string(key), "lib" + std::string(key)}});
        }
    }

    bool can_do_without(const CudaComponent& component) {
        return manifest_.has_default_components && component.by_default == CudaComponent::Default::if_available &&
               std::ranges::none_of(catalogue_.candidates(std::string(component.package)),
                                    [&](const Candidate& candidate) { return candidate.version->release() == cuda_; });
    }

    void add_cuda() {
        const Pin& pin = manifest_.cuda;
        goal_.toolkit_is_supplied = pin.is_host() || (!pin.is_pinned() && manifest_.has_bundle("cuda"));
        goal_.prefers_gpu_builds = pin.is_pinned();
        if (!pin.is_pinned()) {
            add({pin.is_host() ? words_for("cuda", pin) : "a manifest with no `cuda`", pin.line, {}, {}, {"__cuda"}});
            return;
        }
        catalogue_.set_virtual("__cuda", cuda_);
        Request& release = add({words_for("cuda", pin), pin.line, {spec("__cuda =={}", cuda_)}});
        release.limits = {spec("cuda-version {}.*", cuda_), spec("cudatoolkit {}.*", cuda_)};
        if (pin.source == "nvidia") {
            // Before 12, only their dependency on cudatoolkit tells which CUDA a package was built for.
            goal_.toolkit_is_supplied = true;
            goal_.judges_cudatoolkit = Version(cuda_).number(0) < first_split_cuda;
            catalogue_.set_virtual("cudatoolkit", cuda_ + ".999");
            return;
        }
        if (Version(cuda_).number(0) < first_split_cuda) {
            if (manifest_.pins_nvcc()) {
                throw unsatisfiable(manifest_, pin.line, fmt::format("conda channels have no nvcc for CUDA {}", cuda_),
                                    fmt::format("pin 12.0 or later, or take only the libraries: "
                                                "`cuda: {{version: {}, components: [cudart]}}`",
                                                cuda_));
            }
            release.wanted.push_back(spec("cudatoolkit {}.*", cuda_));
            return;
        }
        release.wanted.push_back(spec("cuda-version {}.*", cuda_));
        for (const CudaComponent& component : cuda_components()) {
            const bool serves_cudnn =
                manifest_.cudnn.source == "nvidia" && matches_any_glob(component.name, "cublas:nvrtc");
            if ((has(manifest_.components, component.name) && !can_do_without(component)) || serves_cudnn) {
                Request& request = add({fmt::format("the CUDA component `{}`", component.name),
                                        pin.line,
                                        {MatchSpec(replace_all(component.package, "{}", platform_))}});
                // The stub that lets -lcuda link where there is no driver.
                if (is_linux_ && (component.name == "nvcc" || component.name == "cudart")) {
                    request.wanted.push_back(spec("cuda-driver-dev_{}", platform_));
                }
            }
        }
    }

    void add_compiler() {
        const Pin pin = manifest_.compiler_for(platform_);

        if (!is_linux_ || pin.is_host() || (!pin.is_pinned() && !manifest_.pins_nvcc())) {
            return;
        }
        const bool is_clang = pin.family == "clang";
        Request request{pin.is_pinned() ? words_for("compiler", pin) : "the compiler for nvcc",
                        pin.is_pinned() ? pin.line : manifest_.cuda.line};
        if (is_clang) {
            request.wanted.push_back(spec("clangxx {}", pin.range()));
        }
        // clang uses GCC's C++ library, and cannot parse one that is much younger than itself.
        constexpr std::uint64_t clang_lead = 4;
        const std::uint64_t clang = is_clang && !pin.version.empty() ? Version(pin.version).number(0) : 0;
        request.wanted.push_back(spec("gxx_impl_{} {}", platform_,
                                      !is_clang ? pin.range()
                                      : clang == 0
                                          ? "*"
                                          : fmt::format("<{}", std::max<std::uint64_t>(clang, 11) - clang_lead + 1)));
        if (const auto accepted = manifest_.pins_nvcc() ? host_compilers_for(cuda_) : std::nullopt) {
            const std::uint64_t newest = is_clang ? accepted->newest_clang : accepted->newest_gcc;
            if (!pin.version.empty() && Version(pin.version).number(0) > newest) {
                throw unsatisfiable(manifest_, pin.line,
                                    fmt::format("{} clashes with {} (line {})", request.words,
                                                words_for("cuda", manifest_.cuda), manifest_.cuda.line),
                                    fmt::format("write `compiler: {} {}`, or leave `compiler` out", pin.family, newest),
                                    fmt::format("the nvcc of CUDA {} accepts {} up to {}", cuda_, pin.family, newest));
            }
            goal_.requests_bound_compiler = true;
            Request& release = goal_.requests.front();
            release.limits.push_back(
                spec("gcc_impl_{} <{}", platform_,
                     (pin.version.empty() || is_clang ? accepted->preferred_gcc : accepted->newest_gcc) + 1));
            if (is_clang) {
                release.limits.push_back(spec("clangxx <{}", newest + 1));
            }
        }
        add(std::move(request));
    }

    void add_installers() {
        if (!manifest_.pip.empty()) {
            add({"`pip`", manifest_.pip_line, {MatchSpec("python >=3.6"), MatchSpec("uv >=0.9")}});
        }
        // For `envrun pip install` and setup.py.
        for (const char* name : {"pip", "setuptools"}) {
            if ((manifest_.python.is_pinned() || !manifest_.pip.empty()) && !catalogue_.candidates(name).empty()) {
                add({fmt::format("the {} that comes with Python", name), manifest_.python.line, {MatchSpec(name)}});
            }
        }
    }

    void add_machine() {
        Request machine{fmt::format("the platform {}", platform_)};
        const auto describe = [&](Request& request, const std::string& name, const std::string& version,
                                  const std::string& build = "0") {
            catalogue_.set_virtual(name, version, build);
            request.wanted.emplace_back(name);
        };
        describe(machine, "__archspec", "1", "x86_64");
        if (is_linux_) {
            const Written& glibc = manifest_.glibc;
            Request oldest{fmt::format("`glibc: {}`{}", glibc.text, glibc.line == 0 ? " (the default)" : ""),
                           glibc.line};
            describe(oldest, "__glibc", glibc.text);
            oldest.limits.push_back(spec("sysroot_{} <={}", platform_, glibc.text));
            add(std::move(oldest));
            describe(machine, "__unix", "0");
            // The kernels of the enterprise distributions that have these glibcs.
            describe(machine, "__linux",
                     Version(glibc.text) < Version("2.28")   ? "3.10"
                     : Version(glibc.text) < Version("2.34") ? "4.18"
                                                             : "5.14");
        } else {
            // The oldest that envrun runs on.
            describe(machine, "__win", "10.0.18362");
            machine.forbidden.emplace_back("__glibc");
        }
        add(std::move(machine));
    }

    const Manifest& manifest_;
    std::string_view platform_;
    bool is_linux_;
    const std::string& cuda_;
    Catalogue& catalogue_;
    Goal goal_;
};

} // namespace

Goal goal_for(const Manifest& manifest, std::string_view platform, const std::string& cuda_release,
              Catalogue& catalogue) {
    return Translation(manifest, platform, cuda_release, catalogue).run();
}

bool update_covers(std::string_view name, std::string_view package) {
    return name == package ||
           (name == "cuda" && (matches_any_glob(package, "cuda-version:cuda_*") || is_toolkit_package(package))) ||
           (matches_any_glob(name, "compiler:gcc:clang") && matches_any_glob(package, "gxx_impl_*:gcc_impl_*:clangxx"));
}

} // namespace envrun
