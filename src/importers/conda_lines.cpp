// What a conda requirement or channel means for a manifest.

#include "importers/spec.hpp"

#include "manifests/compatibility.hpp"
#include "manifests/match_spec.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

using enum Clue::Weight;

// The pins bring these.
constexpr std::string_view toolkit_bundles =
    "cuda:cuda-version:cuda-toolkit:cudatoolkit-dev:cuda-runtime:cuda-libraries*:cuda-compiler:cuda-tools:cuda-*-tools:"
    "cuda-nsight*:cuda-nvvp:cuda-nvprof:cuda-demo-suite:cuda-documentation:cuda-minimal-build:nsight-*:gds-tools:nvcc_"
    "*";
constexpr std::string_view beyond_default_components =
    "*cupti*:*cufile*:libnpp*:*nvjpeg*:*nvfatbin*:*nvml*:*cuobjdump*:*nvdisasm*:*nvprune*:*gdb*:*sanitizer*:*nsight*:*"
    "nvprof*:*nvvp*:*tools";
constexpr std::string_view with_nvcc = "cuda:cuda-toolkit:cudatoolkit-dev:cuda-compiler:cuda-nvcc*:nvcc_*";
constexpr std::string_view compilers = "gcc:gxx:gcc_*linux-64:gxx_*linux-64";
// An export lists these for its own platform and channel, and the solver brings what fits.
constexpr std::string_view plumbing =
    "_*:pip:python_abi:libgcc*:libstdcxx*:libgomp:libgfortran*:ld_impl_*:binutils*:sysroot_*:kernel-headers_*:"
    "c-compiler:cxx-compiler:compilers:vc:vc14_runtime:vcomp14:vs20??_runtime:ucrt:m2w64-*:m2-*:msys2-*:icc_rt:"
    "libcxx*:appnope:ca-certificates:openssl:sqlite:libsqlite:tk:xz:zlib:libzlib:bzip2:readline:ncurses:libedit:libffi:"
    "libuuid:libnsl:libxcrypt:tzdata:pytorch-mutex:mkl_fft:mkl_random:mkl-service";
// Those of them that a project may want for their own sake, and then names with no version.
constexpr std::string_view ordinary_libraries = "openssl:sqlite:tk:xz:zlib:bzip2:readline:ncurses:libffi:libuuid:"
                                                "tzdata:ca-certificates:binutils:mkl_*:mkl-service:m2-*:_openmp_mutex";
// Another channel could have something else under that name.
constexpr const char* from_lost_channel = ", which is from that channel";
constexpr std::string_view windows_only = "pywin32*:pywinpty:winpty:wincertstore:win_inet_pton:pyreadline*";

// A requirement in the parts that a manifest is made of.
struct CondaLine {
    explicit CondaLine(const MatchSpec& spec)
        : name(spec.name()), text(without_channel(spec)),
          range(spec.version_text().empty() ? "*" : spec.version_text()), build(spec.build_text()) {
        if (range.find_first_of("<>~,|^(") == std::string::npos && !contains(range, "!=")) {
            literal = tail(range, range.find_first_not_of('='));
        }
    }

    static std::string without_channel(const MatchSpec& spec) {
        const std::string_view whole = spec.text();
        const std::string_view rest =
            tail(whole, static_cast<std::size_t>(package_name_in(whole).data() - whole.data()));
        if (spec.channel().empty() || !contains(rest, "channel")) {
            return std::string(rest);
        }
        Strings pairs;
        for (const auto& [key, value] :
             {std::pair("version", spec.version_text()), std::pair("build", spec.build_text()),
              std::pair("build_number", spec.build_number_text())}) {
            if (!value.empty()) {
                pairs.push_back(fmt::format("{}='{}'", key, value));
            }
        }
        return pairs.empty() ? spec.name() : fmt::format("{}[{}]", spec.name(), join(pairs, ","));
    }

    // With no version, a build names a variant, as in blas=*=mkl.
    [[nodiscard]] bool has_own_build() const {
        return !build.empty() && !contains(build, "*") && !literal.empty() && literal != "*";
    }

    [[nodiscard]] std::string portable_text() const {
        const bool is_series = contains(literal, "*") || range == "=" + literal;
        return has_own_build() ? name + (is_series ? "=" : "==") + literal : text;
    }

    std::string name;
    std::string text;
    std::string range;
    std::string build;
    // The one version or series that it names, if it does.
    std::string literal;
};

void take_python(Spec& spec, const CondaLine& line, const std::string& version) {
    spec.add_clue(contains(version, ".") ? "python" : "python-range", contains(version, ".") ? version : line.range,
                  line.text);
    if (line.build.ends_with('t')) {
        spec.packages.push_back({"python=*=*t", 0, ""});
    } else if (contains(line.build, "pypy") || contains(line.build, "graalpy")) {
        spec.leave_out(line.text + ": the pin is CPython");
    }
}

// Returns whether the manifest's keys stand for it in full.
bool take_pin(Spec& spec, const CondaLine& line) {
    const auto& [name, text, range, build, literal] = line;
    const std::string version = leading_version(literal);
    const std::string release = cuda_after("=", "=" + version);
    const bool is_of_toolkit = matches_any_glob(name, toolkit_bundles) || is_toolkit_package(name);
    if (is_of_toolkit) {
        spec.add_clue("toolkit-package", "named", text);
    }
    if (is_of_toolkit && matches_any_glob(name, beyond_default_components) &&
        !matches_any_glob(name, "cuda-nvcc*:cuda-nvvm*:cuda-crt*")) {
        spec.leave_out("parts of CUDA that a pin does not bring by default, such as CUPTI, NPP and the debuggers; name "
                       "those that the job needs in its `components`");
    }
    if (matches_any_glob(name, with_nvcc)) {
        spec.add_clue("nvcc", "needed", text);
    }
    if (release.empty() && range != "*" && matches_any_glob(name, "cudatoolkit*:cuda:cuda-toolkit:cuda-version")) {
        spec.leave_out(text + ", which names no one release; --cuda chooses");
    }
    if (name == "python") {
        take_python(spec, line, version);
    } else if (name == "python_abi" && build.ends_with('t')) {
        spec.packages.push_back({"python=*=*t", 0, ""});
    } else if (name == "cudnn") {
        spec.add_clue("cudnn", contains(version, ".") ? Version(version).release() : version, text, built_for);
        return !version.empty();
    } else if (matches_any_glob(name, compilers)) {
        spec.add_clue("compiler", version, text);
        spec.add_clue("compiler-package", "named", text);
    } else if (matches_any_glob(name, "cudatoolkit:pytorch-cuda:cuda??:cuda1??")) {
        spec.add_clue("cuda", matches_any_glob(name, "cuda??:cuda1??") ? cuda_after("cuda", name) : release, text,
                      built_for);
        return name == "cudatoolkit";
    } else if (matches_any_glob(name,
                                "cuda:cuda-toolkit:cudatoolkit-dev:cuda-runtime:cuda-nvcc:cuda-cudart:cuda-version")) {
        spec.add_clue("cuda", release, text, name == "cuda-version" ? sign : stated);
    } else {
        return is_of_toolkit;
    }
    return true;
}

// The name of the public channel that an address is a copy of, by its last parts; else the address.
std::string public_name_of(std::string_view whole) {
    const std::string_view without_label = head(whole, whole.find("/label/"));
    const std::string_view name = file_name_of(without_label);
    const bool is_public = file_name_of(folder_of(without_label)) == "cloud" ||
                           matches_any_glob(name, "conda-forge:pytorch:nvidia:bioconda:pyg");
    return std::string(is_public ? tail(whole, without_label.size() - name.size()) : whole);
}

} // namespace

bool is_web_address(std::string_view text) {
    return matches_glob(text, "http://*", true) || matches_glob(text, "https://*", true);
}

std::optional<std::string> Spec::add_channel(std::string_view channel) {
    channel = head(channel, channel.find_last_not_of('/') + 1);
    channel = contains(channel, "/") && is_subdir(file_name_of(channel)) ? folder_of(channel) : channel;
    const bool is_address = is_web_address(channel);
    std::string name =
        is_address ? public_name_of(lower_case(head(channel, 5)).append(tail(channel, 5))) : std::string(channel);
    if (matches_any_glob(
            name, "defaults:default:anaconda:main:free:r:msys2:pkgs/*:*/pkgs/main:*/pkgs/free:*/pkgs/r:*/pkgs/pro:"
                  "*/pkgs/msys2:*/anaconda")) {
        leave_out("Anaconda's own channels; conda-forge takes their place, and may lack an exact version");
    } else if (name.starts_with("nvidia/label/cuda-")) {
        add_clue("cuda", cuda_after("cuda-", name), name);
    } else if (name.find_first_of("@?$~*^%[\\") != std::string::npos ||
               matches_any_glob(name, "*/t/*:/*:.*:local:<*") ||
               (contains(name, ":") && !name.starts_with("https://"))) {
        leave_out("a channel that is a folder or a pattern, or whose address is not https or holds a credential");
        return std::nullopt;
    } else if (!name.empty() && name != "nodefaults") {
        if (is_address && !contains(name, "://")) {
            leave_out("the address of the channel " + name + ", since a mirror is a setting of the machine");
        }
        if (!has(channels, name)) {
            channels.push_back(name);
        }
        return name;
    }
    return "";
}

void Spec::add_conda(std::string_view requirement, const std::string& platform) {
    std::optional<MatchSpec> parsed;
    try {
        parsed.emplace(requirement);
    } catch (const Error& error) {
        leave_out(std::string(requirement) + ": " + error.what());
        return;
    }
    const CondaLine line(*parsed);
    const auto& [name, text, range, build, literal] = line;
    const std::optional<std::string> channel = add_channel(parsed->channel());
    if (!channel) {
        leave_out(name + from_lost_channel);
        return;
    }
    if (Spec trial; platform == "win-64" && take_pin(trial, line)) {
        leave_out(text + " for Windows alone, since a pin holds for both platforms");
        return;
    }
    if (take_pin(*this, line) || (name == "pip" && range == "*")) {
        return;
    }
    if (matches_any_glob(name, plumbing) && (range != "*" || !matches_any_glob(name, ordinary_libraries))) {
        leave_out("pip, compilers, their runtimes and system libraries; those that are needed come unasked");
        return;
    }
    if (matches_any_glob(name, "pytorch:tensorflow*:jaxlib:cupy")) {
        add_clue("cuda", cuda_after("cuda", build), text, built_for);
        add_clue("cudnn", std::string(head(leading_version(tail(tail(build, build.find("cudnn")), 5)), 1)), text, sign);
    }
    if (line.has_own_build()) {
        leave_out("build strings and checksums, which belong to one platform and channel");
    }
    std::string place = channel->empty() ? "" : *channel + "::";
    if (!parsed->matches_subdir("linux-64")) {
        place = (channel->empty() ? "*" : *channel) + "/noarch::";
    }
    packages.push_back({place + line.portable_text(), 0, matches_any_glob(name, windows_only) ? "win-64" : platform});
}

void Spec::add_exact(const std::vector<ExactPackage>& installed) {
    for (const ExactPackage& package : installed) {
        add_channel(package.channel);
    }
    for (const ExactPackage& package : installed) {
        if (const std::optional<std::string> name = add_channel(package.channel)) {
            add_conda((channels.size() > 1 && !name->empty() ? *name + "::" : "") + package.requirement);
        } else {
            leave_out(std::string(package_name_in(package.requirement)) + from_lost_channel);
        }
    }
}

} // namespace envrun
