#include "manifests/keys/keys.hpp"
#include "manifests/match_spec.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

using namespace keys;

void check_required_envrun(const Yaml& value) {
    const std::string range = is_dotted_number(value.text()) ? ">=" + value.text() : value.text();
    bool is_met = false;
    checked(value, "write a range in quotes, such as \">=0.1\"",
            [&] { is_met = VersionRange(range).contains(Version(ENVRUN_VERSION)); });
    if (!is_met) {
        value.reject(fmt::format("this project needs envrun {}, and this is {}", range, ENVRUN_VERSION),
                     "upgrade envrun, or install a version in that range");
    }
}

struct Key {
    void (*read)(const Yaml&, Manifest&);
    ManifestKey description;
};

// clang-format off
constexpr Key all_keys[] = {
    {read_cuda, {"cuda", "The CUDA release, such as 12.4, or host. The long form has version, components and source.", "cuda"}},
    {read_cudnn, {"cudnn", "The cuDNN release, such as 8.9, or host. The long form has version and source.", "cudnn"}},
    {read_compiler, {"compiler", "gcc 12, clang 17, msvc 14.29 or host; or one for each platform.", "compiler"}},
    {read_python, {"python", "A version such as 3.10, a range, or host.", "text"}},
    {read_packages, {"packages", "Conda requirements, such as numpy<2.", "by-platform"}},
    {read_pip, {"pip", "Lines of a requirements file.", "list"}},
    {read_bundles, {"bundles", "Archives by url and sha256, and files or folders by path.", "bundles"}},
    {read_channels, {"channels", "Conda channels, by name or https address. The default is conda-forge.", "list"}},
    {read_as_of, {"as-of", "A date, such as 2021-06-01. Packages that were published later are left out.", "date"}},
    {read_cuda_archs, {"cuda-archs", "The GPUs to compile for, such as sm_86. The default is this machine's.", "list"}},
    {read_platforms, {"platforms", "Of linux-64 and win-64, those to lock.", "platforms"}},
    {read_glibc, {"glibc", "The oldest Linux that the lock must run on. The default is 2.28.", "text"}},
    {read_env, {"env", "Variables for the job. Values may use ${PROJECT} and ${NAME}.", "env"}},
    {read_host, {"host", "Exceptions: variables to keep, and libraries of the host that may load.", "host"}},
    {read_link_scripts, {"link-scripts", "The packages whose install scripts may run.", "by-platform"}},
    {read_isolation, {"isolation", "pinned, sealed or paths.", "isolation"}},
    {[](const Yaml&, Manifest&) {}, {"requires-envrun", "The versions of envrun that the project needs, such as >=0.1.", "text"}},
};
// clang-format on

constexpr std::pair<std::string_view, std::string_view> misplaced_keys[] = {
    {"gcc", "compiler: gcc 12"},           {"clang", "compiler: clang 17"},
    {"msvc", "compiler: msvc 14.29"},      {"components", "cuda: {version: 12.4, components: [nvcc]}"},
    {"dependencies", "packages: [numpy]"},
};

void check_across_keys(const Yaml& root, const Manifest& manifest) {
    if (manifest.has_bundle("cudnn") && manifest.cudnn.kind != Pin::Kind::left_out) {
        root.find("cudnn").value_or(root).reject("`cudnn` and a bundle named cudnn would give two cuDNNs",
                                                 "remove one of the two");
    }
    if (manifest.has_bundle("cuda") && (manifest.cuda.is_host() || manifest.cuda.source == "nvidia")) {
        root.find("cuda").value_or(root).reject("`cuda` and a bundle named cuda would give two toolkits",
                                                "remove one of the two");
    }
    if (!manifest.pip.empty() && manifest.python.is_host()) {
        root.find("pip").value_or(root).reject("`pip` cannot install into the host's Python",
                                               "pin one, as with `python: 3.10`");
    }
    for (const std::string& name : manifest.job.kept_variables) {
        if (std::ranges::any_of(manifest.job.env,
                                [&](const std::string& set) { return set.starts_with(name + "="); })) {
            root.find("host").value_or(root).reject(fmt::format("{} is both set in `env` and kept in `host`", name),
                                                    "remove one of the two");
        }
    }
    for (const Written& package : manifest.packages) {
        const MatchSpec wanted(package.text);
        if (std::ranges::none_of(manifest.channels,
                                 [&](const std::string& listed) { return wanted.matches_channel(listed); })) {
            throw Error(
                fmt::format("{}: `{}` names a channel that is not listed", manifest.place(package.line), package.text),
                "", fmt::format("write `channels: [{}, {}]`", join(manifest.channels, ", "), wanted.channel()));
        }
    }
}

} // namespace

std::vector<ManifestKey> manifest_keys() {
    std::vector<ManifestKey> found;
    std::ranges::transform(all_keys, std::back_inserter(found), &Key::description);
    return found;
}

Manifest parse_manifest(const std::string& bytes, const Path& file) {
    const Yaml root = Yaml::parse(bytes, file);
    // First, so that a key from a later envrun reads as "upgrade", not as "unknown key".
    if (const std::optional<Yaml> required = root.find("requires-envrun")) {
        check_required_envrun(*required);
    }
    for (const auto& [key, place] : misplaced_keys) {
        if (const std::optional<Yaml> value = root.find(key)) {
            value->reject(fmt::format("unknown key `{}`", value->key()), fmt::format("write `{}`", place));
        }
    }
    Strings keys;
    for (const Key& key : all_keys) {
        keys.emplace_back(key.description.name);
    }
    Manifest manifest;
    manifest.file = file;
    for (const Yaml& field : root.fields(keys)) {
        all_keys[std::ranges::find(keys, field.key()) - keys.begin()].read(field, manifest);
    }
    for (const std::string& platform : known_platforms()) {
        check_across_keys(root, manifest.on(platform));
    }
    return manifest;
}

} // namespace envrun
