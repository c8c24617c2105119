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

LockedBundle parse_bundle(const Yaml& entry) {
    (void)entry.fields({"version", "source", "path", "size", "sha256"});
    LockedBundle bundle{entry.key(),
                        Version(required(entry, "version").text()).text(),
                        required(entry, "source").text(),
                        required(entry, "path").text(),
                        parse_number(required(entry, "size").text()).value_or(0),
                        required(entry, "sha256").text()};
    const Strings path = split(bundle.path, '/');
    if (!is_package_file_name(bundle.name) || path.size() != 2 || !std::ranges::all_of(path, is_package_file_name) ||
        bundle.size == 0 || !is_sha256(bundle.sha256)) {
        entry.reject(fmt::format("the name, path, size or hash of `{}` is not valid", bundle.name), repair_hint);
    }
    return bundle;
}

LockedPlatform parse_platform(const Yaml& section) {
    LockedPlatform platform;
    for (const Yaml& field : section.fields({"requests", "bundles", "count"})) {
        if (field.key() == "requests") {
            platform.requests = field.texts();
        } else if (field.key() == "bundles") {
            for (const Yaml& entry : field.entries()) {
                platform.bundles.push_back(parse_bundle(entry));
            }
        }
    }
    // A file that was cut short or merged badly would otherwise give a smaller environment in silence.
    if (const Yaml count = required(section, "count"); parse_number(count.text()) != platform.bundles.size()) {
        count.reject(fmt::format("there are {} where `count` says {}", count_of(platform.bundles.size(), "bundle"),
                                 count.text()),
                     repair_hint);
    }
    std::ranges::sort(platform.bundles, {}, &LockedBundle::name);
    return platform;
}

} // namespace

const LockedBundle* LockedPlatform::find(std::string_view name) const {
    const auto found = std::ranges::find(bundles, name, &LockedBundle::name);
    return found != bundles.end() ? &*found : nullptr;
}

std::uint64_t LockedPlatform::download_size() const {
    std::uint64_t total = 0;
    for (const LockedBundle& bundle : bundles) {
        total += bundle.size;
    }
    return total;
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
        text += "    bundles:\n";
        for (const LockedBundle& bundle : platform.bundles) {
            text += fmt::format("      {}:\n        version: \"{}\"\n        source: {}\n        path: {}\n"
                                "        size: {}\n        sha256: {}\n",
                                yaml_scalar(bundle.name), bundle.version, yaml_scalar(bundle.source),
                                yaml_scalar(bundle.path), bundle.size, bundle.sha256);
        }
        text += fmt::format("    count: {}\n", platform.bundles.size());
    }
    return text;
}

bool is_sha256(std::string_view text) { return text.size() == 64 && consists_of(text, "0123456789abcdef"); }

bool is_package_file_name(std::string_view text) {
    return consists_of(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-+!=") &&
           !text.starts_with('.');
}

} // namespace envrun
