#include "manifests/lock.hpp"

#include "manifests/version.hpp"
#include "manifests/yaml.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::uint64_t lock_format = 1;
constexpr const char* repair_hint = "restore the lock from version control, or delete it and run `envrun lock`";

Yaml required(const Yaml& mapping, std::string_view key) {
    std::optional<Yaml> value = mapping.find(key);
    if (!value) {
        mapping.reject(fmt::format("`{}` is missing", key), repair_hint);
    }
    return *value;
}

constexpr std::pair<std::string_view, std::vector<LockedBundle> LockedPlatform::*> lists[] = {
    {"bundles", &LockedPlatform::bundles}, {"archives", &LockedPlatform::archives}, {"pip", &LockedPlatform::pip}};

bool is_valid(const LockedBundle& bundle, std::string_view list) {
    if (list == "pip" && (is_local_project(bundle) || bundle.source.starts_with("git"))) {
        const std::optional<GitPlace> place = git_place_of(bundle);
        return !bundle.path.empty() && (!place || consists_of(place->commit, "0123456789abcdef"));
    }
    const bool has_own_path = list == "bundles" || matches_any_glob(bundle.source, "nvidia:pypi");
    return is_sha256(bundle.sha256) && (!has_own_path || is_safe_path(bundle.path)) &&
           (list != "bundles" || bundle.size > 0);
}

LockedBundle parse_bundle(const Yaml& entry, std::string_view list) {
    (void)entry.fields({"version", "source", "path", "size", "sha256", "site-packages"});
    const auto optional = [&](std::string_view key) { return entry.find(key) ? required(entry, key).text() : ""; };
    LockedBundle bundle{entry.key(),
                        Version(required(entry, "version").text()).text(),
                        required(entry, "source").text(),
                        optional("path"),
                        parse_number(optional("size")).value_or(0),
                        optional("sha256"),
                        optional("site-packages")};
    if (!is_package_file_name(bundle.name) || !is_valid(bundle, list)) {
        entry.reject(fmt::format("the name, path, size or hash of `{}` is not valid", bundle.name), repair_hint);
    }
    return bundle;
}

LockedPlatform parse_platform(const Yaml& section) {
    LockedPlatform platform;
    for (const Yaml& field : section.fields({"requests", "bundles", "archives", "pip", "count"})) {
        if (field.key() == "requests") {
            platform.requests = field.texts();
        }
        for (const auto& [list, member] : lists) {
            for (const Yaml& entry : field.key() == list ? field.entries() : std::vector<Yaml>{}) {
                (platform.*member).push_back(parse_bundle(entry, list));
            }
            std::ranges::sort(platform.*member, {}, &LockedBundle::name);
        }
    }
    // A file that was cut short or merged badly would otherwise give a smaller environment in silence.
    if (const Yaml count = required(section, "count"); parse_number(count.text()) != platform.all().size()) {
        count.reject(
            fmt::format("there are {} where `count` says {}", count_of(platform.all().size(), "bundle"), count.text()),
            repair_hint);
    }
    return platform;
}

std::string format_bundle(const LockedBundle& bundle) {
    std::string text = fmt::format("      {}:\n        version: \"{}\"\n", yaml_scalar(bundle.name), bundle.version);
    const std::pair<std::string_view, std::string> fields[] = {
        {"source", bundle.source},
        {"path", bundle.path},
        {"size", bundle.size > 0 ? std::to_string(bundle.size) : ""},
        {"sha256", bundle.sha256},
        {"site-packages", bundle.site_packages}};
    for (const auto& [key, value] : fields) {
        text += value.empty() ? "" : fmt::format("        {}: {}\n", key, yaml_scalar(value));
    }
    return text;
}

} // namespace

const LockedBundle* LockedPlatform::find(std::string_view name) const {
    const auto found = std::ranges::find(bundles, name, &LockedBundle::name);
    return found != bundles.end() ? &*found : nullptr;
}

std::vector<LockedBundle> LockedPlatform::all() const {
    std::vector<LockedBundle> every;
    for (const auto& [list, member] : lists) {
        std::ranges::copy(this->*member, std::back_inserter(every));
    }
    return every;
}

std::string LockedPlatform::cuda_release() const {
    for (const LockedBundle& archive : archives) {
        if (archive.source == "nvidia" && matches_any_glob(archive.name, "cuda:cuda_cudart")) {
            return Version(archive.version).release();
        }
    }
    const auto runtime = std::ranges::find_if(bundles, [](const LockedBundle& bundle) {
        return matches_any_glob(bundle.name, "cuda-cudart*:cuda-nvcc*:cudatoolkit");
    });
    const bool is_asked_for =
        std::ranges::any_of(requests, [](const std::string& request) { return request.starts_with("components "); });
    const LockedBundle* release = runtime != bundles.end()           ? &*runtime
                                  : is_asked_for || requests.empty() ? find("cuda-version")
                                                                     : nullptr;
    return release != nullptr ? Version(release->version).release() : "";
}

std::string LockedPlatform::cudnn_version() const {
    for (const std::vector<LockedBundle>* list : {&archives, &bundles}) {
        for (const LockedBundle& bundle : *list) {
            if (matches_any_glob(bundle.name, "cudnn:libcudnn") && bundle.version != "0") {
                return bundle.version;
            }
        }
    }
    return {};
}

bool is_wheel(const LockedBundle& bundle) {
    return head(bundle.path, bundle.path.find_first_of("?#")).ends_with(".whl") && !is_local_project(bundle);
}

bool is_local_project(const LockedBundle& bundle) { return bundle.source == "editable" || bundle.source == "folder"; }

std::optional<GitPlace> git_place_of(const LockedBundle& bundle) {
    std::string_view revision = bundle.source;
    if (take_field(revision, ' ') != "git") {
        return std::nullopt;
    }
    std::string_view subdirectory = bundle.path;
    const std::string_view place = take_field(subdirectory, '#');
    return GitPlace{std::string(head(place, place.rfind('@'))), std::string(tail(place, place.rfind('@') + 1)),
                    std::string(subdirectory), std::string(revision)};
}

Lock parse_lock(const std::string& bytes, const Path& file) {
    try {
        const Yaml root = Yaml::parse(bytes, file);
        Lock lock;
        if (root.is_empty()) {
            return lock;
        }
        if (const Yaml format = required(root, "envrun-lock"); parse_number(format.text()) != lock_format) {
            format.reject(fmt::format("it has format {}, and this envrun reads format {}", format.text(), lock_format),
                          "upgrade envrun");
        }
        (void)root.fields({"envrun-lock", "platforms"});
        for (const Yaml& section : required(root, "platforms").entries()) {
            lock[section.key()] = parse_platform(section);
        }
        return lock;
    } catch (const Error& error) {
        const Error with_cause = error.within("cannot read the lock");
        throw Error(with_cause.what(), with_cause.cause(),
                    error.hint() == "upgrade envrun" ? error.hint() : repair_hint);
    }
}

std::string format_lock(const Lock& lock) {
    std::string text = fmt::format("# Written by `envrun lock`. Check it in; do not edit it.\n"
                                   "envrun-lock: {}\nplatforms:\n",
                                   lock_format);
    for (const auto& [name, platform] : lock) {
        text += fmt::format("  {}:\n    requests:\n", yaml_scalar(name));
        for (const std::string& request : platform.requests) {
            text += fmt::format("      - {}\n", yaml_scalar(request));
        }
        for (const auto& [list, member] : lists) {
            text += (platform.*member).empty() ? "" : fmt::format("    {}:\n", list);
            for (const LockedBundle& bundle : platform.*member) {
                text += format_bundle(bundle);
            }
        }
        text += fmt::format("    count: {}\n", platform.all().size());
    }
    return text;
}

bool is_sha256(std::string_view text) { return text.size() == 64 && consists_of(text, "0123456789abcdef"); }

bool is_safe_path(std::string_view text) {
    return !text.empty() && std::ranges::all_of(split(text, '/'), is_package_file_name);
}

bool is_package_file_name(std::string_view text) {
    return consists_of(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-+!=") &&
           !text.starts_with('.');
}

} // namespace envrun
