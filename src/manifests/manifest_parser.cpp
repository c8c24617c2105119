#include "manifests/compatibility.hpp"
#include "manifests/lock.hpp"
#include "manifests/manifest.hpp"
#include "manifests/match_spec.hpp"
#include "manifests/yaml.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

const Strings& known_platforms() {
    static const Strings platforms{"linux-64", "win-64"};
    return platforms;
}

// Gives an error from a parser that knows no files the place where the value stands.
template <class Parse> void checked(const Yaml& value, const std::string& hint, const Parse& parse) {
    try {
        parse();
    } catch (const Error& error) {
        value.reject(fmt::format("cannot read `{}: {}`", value.key(), value.text()),
                     error.hint().empty() ? hint : error.hint(), error.what());
    }
}

[[noreturn]] void reject_choice(const Yaml& value, std::string_view noun, const Strings& choices) {
    const std::optional<std::string> meant = nearest(lower_case(value.text()), choices);
    value.reject(fmt::format("unknown {} `{}`", noun, value.text()),
                 meant ? fmt::format("did you mean `{}`?", *meant) : "choose from " + listing(choices));
}

[[noreturn]] void reject_unavailable(const Yaml& value, std::string_view feature, const std::string& hint) {
    value.reject(fmt::format("envrun {} does not support {}", ENVRUN_VERSION, feature), hint);
}

bool is_dotted_number(std::string_view text) {
    return !text.empty() && std::ranges::all_of(split(text, '.'),
                                                [](const std::string& part) { return parse_number(part).has_value(); });
}

Pin read_version(const Yaml& value, std::string_view example) {
    std::string version = replace_all(lower_case(value.text()), " ", "");
    if (version == "host") {
        return {Pin::Kind::host, "", "", "", value.line()};
    }
    for (const std::string_view any_update : {".*", ".x"}) {
        if (version.ends_with(any_update) && is_dotted_number(head(version, version.size() - 2))) {
            version.resize(version.size() - 2);
        }
    }
    Pin pin{Pin::Kind::pinned, "", version, "", value.line()};
    const std::string hint = fmt::format("write a version such as {}, or `host`", example);
    if (!is_dotted_number(version) && version.find_first_of("<>=~*") == std::string::npos) {
        value.reject(fmt::format("`{}` is not a version", value.text()), hint);
    }
    checked(value, hint, [&] { return VersionRange(pin.range()); });
    return pin;
}

Strings read_components(const Yaml& list) {
    Strings known;
    for (const CudaComponent& component : cuda_components()) {
        known.emplace_back(component.name);
    }
    Strings chosen;
    for (const Yaml& item : list.items()) {
        if (matches_any_glob(lower_case(item.text()), "nccl:cudnn")) {
            item.reject(fmt::format("`{}` is not part of the CUDA toolkit", item.text()),
                        "cuDNN has the key `cudnn`, and NCCL goes under `packages`");
        }
        if (!has(known, lower_case(item.text()))) {
            reject_choice(item, "CUDA component", known);
        }
        if (!has(chosen, lower_case(item.text()))) {
            chosen.push_back(lower_case(item.text()));
        }
    }
    return chosen;
}

// `cuda: 12.4`, or `cuda: {version: 12.4, ...}` with the given keys.
Pin read_product(const Yaml& value, const Strings& keys, std::string_view example) {
    if (!value.is_mapping()) {
        return read_version(value, example);
    }
    const std::vector<Yaml> fields = value.fields(keys);
    const std::optional<Yaml> version = value.find("version");
    if (!version && !fields.empty()) {
        value.reject(fmt::format("`{}` has no version", value.key()), fmt::format("add `version: {}`", example));
    }
    Pin pin = version ? read_version(*version, example) : Pin{};
    if (const std::optional<Yaml> source = value.find("source")) {
        pin.source = replace_all(lower_case(source->text()), "conda-forge", "conda");
        if (pin.source != "conda" && pin.source != "nvidia") {
            reject_choice(*source, "source", {"conda", "nvidia"});
        }
    }
    return pin;
}

void read_cuda(const Yaml& value, Manifest& manifest) {
    manifest.cuda = read_product(value, {"version", "components", "source"}, "12.4");
    const std::optional<Yaml> components = value.is_mapping() ? value.find("components") : std::nullopt;
    if (components && manifest.cuda.is_host()) {
        components->reject("the host's CUDA has no `components` to choose", "give a version, or remove this key");
    }
    if (components) {
        manifest.components = read_components(*components);
    }
    manifest.has_default_components = manifest.components.empty();
    if (manifest.has_default_components) {
        for (const CudaComponent& component : cuda_components()) {
            if (component.by_default != CudaComponent::Default::never) {
                manifest.components.emplace_back(component.name);
            }
        }
    }
    std::ranges::sort(manifest.components);
}

void read_cudnn(const Yaml& value, Manifest& manifest) {
    manifest.cudnn = read_product(value, {"version", "source"}, "8.9");
    if (manifest.cudnn.is_host()) {
        manifest.job.host_libraries.emplace_back("libcudnn*");
    }
}

Pin read_one_compiler(const Yaml& value) {
    const std::string text = replace_all(replace_all(lower_case(value.text()), "g++", "gcc"), "clangcc", "clang");
    const std::string family(head(text, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz")));
    const std::string version(tail(text, text.find_first_not_of(" -=@", family.size())));
    if (text == "host") {
        return {Pin::Kind::host, "", "", "", value.line()};
    }
    if (family == "msvc") {
        reject_unavailable(value, "`msvc`", "write `host` for win-64");
    }
    if ((family != "gcc" && family != "clang") || (!version.empty() && !is_dotted_number(version))) {
        value.reject(fmt::format("`{}` is not a compiler", value.text()), "write `gcc 12`, `clang 17` or `host`");
    }
    return {Pin::Kind::pinned, family, version, "", value.line()};
}

void read_compiler(const Yaml& value, Manifest& manifest) {
    if (value.is_mapping()) {
        for (const Yaml& platform : value.fields(known_platforms())) {
            manifest.compilers[platform.key()] = read_one_compiler(platform);
        }
        return;
    }
    for (const std::string& platform : known_platforms()) {
        manifest.compilers[platform] = read_one_compiler(value);
    }
}

void read_packages(const Yaml& list, Manifest& manifest) {
    for (const Yaml& item : list.items()) {
        if (item.is_mapping() && item.find("pip")) {
            item.reject("`pip` is a key of its own", "move it out of `packages`");
        }
        // YAML ends an item of [numpy>=1.20,<2] at each comma.
        if (contains("<>=!~", head(item.text(), 1)) && !manifest.packages.empty()) {
            manifest.packages.back().text += "," + item.text();
        } else {
            manifest.packages.push_back({item.text(), item.line()});
        }
        checked(item, "write a conda requirement, such as `numpy`, `numpy=1.26` or `numpy<2`",
                [&] { return MatchSpec(manifest.packages.back().text); });
    }
}

void read_pip(const Yaml& list, Manifest& manifest) {
    manifest.pip_line = list.line();
    std::vector<Written> lines;
    for (const Yaml& item : list.items()) {
        if (contains("<>=!~", head(item.text(), 1)) && !lines.empty()) {
            lines.back().text += "," + item.text();
        } else {
            lines.push_back({item.text(), item.line()});
        }
    }
    for (const Written& line : lines) {
        for (const std::string& part : words(line.text, "\n")) {
            manifest.pip.add(part, manifest.place(line.line), manifest.file.parent_path());
        }
    }
}

NamedBundle read_bundle(const Yaml& item) {
    NamedBundle bundle;
    bundle.line = item.line();
    for (const Yaml& field : item.fields({"name", "url", "sha256", "path"})) {
        const std::string& key = field.key();
        (key == "name"   ? bundle.name
         : key == "url"  ? bundle.url
         : key == "path" ? bundle.path
                         : bundle.sha256) = key == "name" || key == "sha256" ? lower_case(field.text()) : field.text();
    }
    if (!consists_of(bundle.name, "abcdefghijklmnopqrstuvwxyz0123456789_-")) {
        item.reject("a bundle needs a `name` of letters, digits, - and _", "write `{name: cudnn, path: ~/cudnn/v6}`");
    }
    if (bundle.url.empty() == bundle.path.empty() || (!bundle.path.empty() && !bundle.sha256.empty())) {
        item.reject(fmt::format("the bundle `{}` needs either `url` and `sha256`, or `path` alone", bundle.name),
                    "the lock holds the hash of a `path`");
    }
    if (!bundle.url.empty() && !is_sha256(bundle.sha256)) {
        item.reject(fmt::format("the bundle `{}` needs a `sha256` of 64 hexadecimal digits", bundle.name),
                    "`sha256sum FILE` prints it");
    }
    if (!bundle.url.empty() && !matches_any_glob(head(bundle.url, bundle.url.find("://")), "https:http:file")) {
        item.reject(fmt::format("the `url` of `{}` is not an https address", bundle.name),
                    "for a file on this machine, write `path`");
    }
    return bundle;
}

void read_bundles(const Yaml& list, Manifest& manifest) {
    for (const Yaml& item : list.is_mapping() ? std::vector<Yaml>{list} : list.items()) {
        NamedBundle bundle = read_bundle(item);
        if (manifest.has_bundle(bundle.name)) {
            item.reject(fmt::format("there are two bundles named `{}`", bundle.name),
                        "keep one, and make the other a comment");
        }
        manifest.bundles.push_back(std::move(bundle));
    }
}

void check_channel(const Yaml& item, const std::string& channel) {
    if (channel.starts_with("https://") || channel.starts_with("http://")) {
        if (channel.find_first_of("@?") != std::string::npos || contains(channel, "/t/")) {
            item.reject("a channel's address holds a credential, which would be written to the lock",
                        "remove it from the address and put it in ~/.netrc");
        }
        if (channel.find_first_of(" \t\n#") == std::string::npos) {
            return;
        }
    }
    if (channel == "defaults") {
        item.reject("`defaults` is not a channel but a setting of conda's",
                    "name the channels themselves; conda-forge is enough for most projects");
    }
    if (!consists_of(lower_case(channel), "abcdefghijklmnopqrstuvwxyz0123456789_.-/") ||
        contains("./", head(channel, 1)) || contains(channel, "..")) {
        item.reject(fmt::format("`{}` is neither a channel's name nor an https address", channel),
                    "for a channel in a folder, give its name here and its parent folder in ENVRUN_CONDA_MIRROR");
    }
}

void read_channels(const Yaml& list, Manifest& manifest) {
    Strings channels;
    for (const Yaml& item : list.items()) {
        const std::string text = item.text();
        const std::string channel(head(text, std::max<std::size_t>(text.find_last_not_of('/') + 1, 1)));
        check_channel(item, channel);
        if (channel != "nodefaults" && !has(channels, channel)) {
            channels.push_back(channel);
        }
    }
    if (!channels.empty()) {
        manifest.channels = channels;
    }
}

void read_platforms(const Yaml& list, Manifest& manifest) {
    for (const Yaml& item : list.items()) {
        if (!has(known_platforms(), lower_case(item.text()))) {
            reject_choice(item, "platform", known_platforms());
        }
        manifest.platforms.push_back(lower_case(item.text()));
    }
}

void read_glibc(const Yaml& value, Manifest& manifest) {
    const std::string text = value.text();
    if (!is_dotted_number(text) || !text.starts_with("2.") || Version(text) < Version("2.12")) {
        value.reject(fmt::format("`{}` is not a glibc version that packages are built for", text),
                     "write a version such as 2.17, 2.28 or 2.34; `ldd --version` shows a machine's");
    }
    manifest.glibc = {text, value.line()};
}

void read_cuda_archs(const Yaml& list, Manifest& manifest) {
    manifest.cuda_archs_line = list.line();
    for (const Yaml& item : list.items()) {
        for (const std::string& word : words(item.text(), " ;,")) {
            if (!CudaArch::parse(word)) {
                item.reject(fmt::format("`{}` is not a GPU architecture", word), "write it as sm_86 or 8.6");
            }
            manifest.job.cuda_archs.push_back(word);
        }
    }
}

void check_variable_name(const Yaml& place, const std::string& name) {
    if (!is_variable_name(name)) {
        place.reject(fmt::format("`{}` is not a variable's name", name), "use letters, digits and underscores");
    }
}

void read_env(const Yaml& mapping, Manifest& manifest) {
    for (const Yaml& entry : mapping.entries()) {
        check_variable_name(entry, entry.key());
        checked(entry, "", [&] { return expand_references(entry.raw_text(), [](const std::string&) { return ""; }); });
        if (entry.key().ends_with("PATH") && has(split(entry.raw_text(), ':'), "$" + entry.key())) {
            entry.reject(fmt::format("${} would stay as those characters", entry.key()),
                         fmt::format("write ${{{}}}", entry.key()));
        }
        manifest.job.env.push_back(entry.key() + "=" + entry.raw_text());
    }
}

void read_host(const Yaml& mapping, Manifest& manifest) {
    constexpr std::size_t longest_list = 4000;
    for (const Yaml& field : mapping.fields({"keep", "libraries"})) {
        for (const Yaml& item : field.items()) {
            if (field.key() == "keep") {
                check_variable_name(item, item.text());
                manifest.job.kept_variables.push_back(item.text());
                continue;
            }
            manifest.job.host_libraries.push_back(item.text());
            if (item.text().find_first_of("/:, ") != std::string::npos ||
                !(item.text().starts_with("lib") || item.text().starts_with('*'))) {
                item.reject(fmt::format("`{}` is not a pattern for a library's file name", item.text()),
                            "write it as libnccl* or libnccl.so.2, with no folder");
            }
            if (join(manifest.job.host_libraries, ":").size() > longest_list) {
                item.reject(fmt::format("`libraries` is longer than {} characters", longest_list),
                            "use * in the names");
            }
        }
    }
}

void read_link_scripts(const Yaml& list, Manifest& manifest) {
    for (const Yaml& item : list.items()) {
        manifest.link_scripts.push_back({lower_case(item.text()), item.line()});
    }
}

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

using Reader = void (*)(const Yaml&, Manifest&);

constexpr std::pair<std::string_view, Reader> readers[] = {
    {"cuda", read_cuda},
    {"cudnn", read_cudnn},
    {"compiler", read_compiler},
    {"python", [](const Yaml& value, Manifest& manifest) { manifest.python = read_version(value, "3.10"); }},
    {"packages", read_packages},
    {"channels", read_channels},
    {"platforms", read_platforms},
    {"glibc", read_glibc},
    {"cuda-archs", read_cuda_archs},
    {"env", read_env},
    {"host", read_host},
    {"link-scripts", read_link_scripts},
    {"isolation",
     [](const Yaml& value, Manifest& manifest) {
         checked(value, "", [&] { manifest.job.isolation = parse_isolation(value.text()); });
     }},
    {"requires-envrun", [](const Yaml&, Manifest&) {}},
    {"pip", read_pip},
    {"bundles", read_bundles},
    {"as-of", [](const Yaml& value, Manifest&) { reject_unavailable(value, "`as-of`", "remove the key"); }},
};

constexpr std::pair<std::string_view, std::string_view> misplaced_keys[] = {
    {"gcc", "compiler: gcc 12"},
    {"clang", "compiler: clang 17"},
    {"components", "cuda: {version: 12.4, components: [nvcc]}"},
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
        const std::string channel = MatchSpec(package.text).channel();
        if (!channel.empty() && !has(manifest.channels, channel)) {
            throw Error(
                fmt::format("{}: `{}` names a channel that is not listed", manifest.place(package.line), package.text),
                "", fmt::format("write `channels: [{}, {}]`", join(manifest.channels, ", "), channel));
        }
    }
}

} // namespace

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
    for (const auto& [key, read] : readers) {
        keys.emplace_back(key);
    }
    Manifest manifest;
    manifest.file = file;
    for (const Yaml& field : root.fields(keys)) {
        readers[std::ranges::find(keys, field.key()) - keys.begin()].second(field, manifest);
    }
    check_across_keys(root, manifest);
    return manifest;
}

} // namespace envrun
