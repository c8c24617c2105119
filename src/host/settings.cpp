#include "host/settings.hpp"

#include "manifests/yaml.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::pair<std::string_view, std::string_view> variables_by_key[] = {
    {"cache", "ENVRUN_CACHE"},   {"conda_mirror", "ENVRUN_CONDA_MIRROR"},   {"offline", "ENVRUN_OFFLINE"},
    {"mirror", "ENVRUN_MIRROR"}, {"nvidia_mirror", "ENVRUN_NVIDIA_MIRROR"}, {"shared_caches", "ENVRUN_SHARED_CACHES"},
};

// Adds the file's values where `values` has none.
void read_settings_file(const Path& file, Variables& values) {
    const std::optional<std::string> bytes = read_file_if_present(file, 1'000'000);
    if (!bytes) {
        return;
    }
    Strings keys;
    for (const auto& [key, variable] : variables_by_key) {
        keys.emplace_back(key);
    }
    for (const Yaml& field : Yaml::parse(*bytes, file).fields(keys)) {
        const std::string value = field.key() == "shared_caches" ? join(field.texts(), ":") : field.text();
        if (field.key() == "cache" && !value.starts_with('/') && !is_within(value, "~")) {
            field.reject(fmt::format("`{}` would be another folder wherever envrun is started", value),
                         "begin it with / or ~/");
        }
        values.emplace(field.key(), value);
    }
}

bool parse_switch(std::string_view text) {
    const bool is_on = means_yes(text);
    if (!is_on && !has(Strings{"", "0", "false", "no", "off"}, lower_case(text))) {
        throw Error(fmt::format("cannot read the setting `offline` (ENVRUN_OFFLINE): `{}`", text), "",
                    "write true or false");
    }
    return is_on;
}

} // namespace

Path user_folder(const Variables& variables, std::string_view variable, std::string_view under_home) {
    if (Path chosen = lookup(variables, variable); chosen.is_absolute()) {
        return chosen;
    }
    const Path home = lookup(variables, "HOME");
    return home.empty() ? home : home / under_home;
}

Path expand_home(std::string_view path, const Variables& variables) {
    return is_within(path, "~") ? Path(std::string(lookup(variables, "HOME")).append(tail(path, 1))) : Path(path);
}

Settings read_settings(const Variables& variables, const Path& system_folder) {
    Variables values;
    for (const auto& [key, variable] : variables_by_key) {
        if (const std::string_view value = lookup(variables, variable); !value.empty()) {
            values.emplace(key, value);
        }
    }
    for (const Path& folder : {user_folder(variables, "XDG_CONFIG_HOME", ".config"), system_folder}) {
        if (!folder.empty()) {
            read_settings_file(folder / "envrun/config.yaml", values);
        }
    }
    Settings settings;
    if (const Path caches = user_folder(variables, "XDG_CACHE_HOME", ".cache"); !caches.empty()) {
        settings.user_cache = caches / "envrun";
    }
    settings.cache = values.contains("cache") ? expand_home(values["cache"], variables) : settings.user_cache;
    if (settings.cache.empty()) {
        throw Error("there is no folder for the cache", "HOME is not set", "set ENVRUN_CACHE");
    }
    settings.cache = fs::absolute(settings.cache);
    settings.conda_mirror = lookup(values, "conda_mirror");
    if (matches_glob(head(settings.conda_mirror, settings.conda_mirror.find('/')), "*:*@*")) {
        throw Error("cannot read the setting `conda_mirror` (ENVRUN_CONDA_MIRROR)", "",
                    "begin the address with https://");
    }
    settings.nvidia_mirror = expand_home(lookup(values, "nvidia_mirror"), variables).string();
    settings.offline = parse_switch(lookup(values, "offline"));
    for (const auto& [key, variable] : variables_by_key) {
        if ((key == "mirror" || key == "shared_caches") && values.contains(key)) {
            settings.unsupported.emplace_back(variable);
        }
    }
    return settings;
}

} // namespace envrun
