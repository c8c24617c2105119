#include "manifests/keys/keys.hpp"

#include "manifests/lock.hpp"
#include "manifests/match_spec.hpp"

#include <fmt/format.h>

namespace envrun::keys {
namespace {

struct Item {
    Yaml value;
    std::string platform;
};

bool is_by_platform(const Yaml& value) {
    return value.is_mapping() && std::ranges::any_of(value.entries(), [](const Yaml& entry) {
               return matches_any_glob(lower_case(entry.key()), "linux*:win:win-*:win32:win64:windows:osx*");
           });
}

// The list, or any item of it, may be `PLATFORM: [ITEM...]`.
std::vector<Item> items_by_platform(const Yaml& list, const std::string& platform = {}) {
    std::vector<Item> items;
    const bool is_one_item = is_by_platform(list) || (list.is_mapping() && list.find("name"));
    for (const Yaml& item : is_one_item ? std::vector<Yaml>{list} : list.items()) {
        if (!platform.empty() || !is_by_platform(item)) {
            items.push_back({item, platform});
            continue;
        }
        for (const Yaml& field : item.fields(known_platforms())) {
            std::ranges::move(items_by_platform(field, field.key()), std::back_inserter(items));
        }
        // An alias can repeat a long list many times.
        if (items.size() > Yaml::most_items) {
            list.reject(fmt::format("`{}` has more than {} items", list.key(), Yaml::most_items), "");
        }
    }
    return items;
}

// YAML ends an item of [numpy>=1.20,<2] at each comma.
std::vector<std::pair<Item, std::string>> requirement_items(const Yaml& list) {
    std::vector<std::pair<Item, std::string>> items;
    for (const auto& [item, platform] : items_by_platform(list)) {
        if (item.is_mapping() && item.find("pip")) {
            item.reject("`pip` is a key of its own", "move it to the top level");
        }
        if (contains("<>=!~", head(item.text(), 1)) && !items.empty()) {
            items.back().second += "," + item.text();
        } else {
            items.emplace_back(Item{item, platform}, item.text());
        }
    }
    return items;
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
        contains("./", head(channel, 1)) || contains(channel, "/.")) {
        item.reject(fmt::format("`{}` is neither a channel's name nor an https address", channel),
                    "for a channel in a folder, give its name here and its parent folder in ENVRUN_CONDA_MIRROR");
    }
}

} // namespace

void read_packages(const Yaml& list, Manifest& manifest) {
    for (const auto& [item, text] : requirement_items(list)) {
        manifest.packages.push_back({text, item.value.line(), item.platform});
        checked(item.value, "write a conda requirement, such as `numpy`, `numpy=1.26` or `numpy<2`",
                [&] { return MatchSpec(manifest.packages.back().text); });
    }
}

void read_pip(const Yaml& list, Manifest& manifest) {
    manifest.pip_line = list.line();
    for (const auto& [item, text] : requirement_items(list)) {
        if (!item.platform.empty()) {
            item.value.reject(
                "`pip` has its own way to name a platform",
                fmt::format("write `{}; sys_platform == '{}'`", text, item.platform == "win-64" ? "win32" : "linux"));
        }
        for (const std::string& part : words(text, "\n")) {
            manifest.pip.add(part, manifest.place(item.value.line()), manifest.file.parent_path());
        }
    }
}

void read_bundles(const Yaml& list, Manifest& manifest) {
    for (const auto& [item, platform] :
         list.is_mapping() && !is_by_platform(list) ? std::vector<Item>{{list, ""}} : items_by_platform(list)) {
        NamedBundle bundle = read_bundle(item);
        bundle.platform = platform;
        if ((platform.empty() ? manifest : manifest.on(platform)).has_bundle(bundle.name)) {
            item.reject(fmt::format("there are two bundles named `{}`", bundle.name),
                        "keep one, and make the other a comment");
        }
        manifest.bundles.push_back(std::move(bundle));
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

void read_as_of(const Yaml& value, Manifest& manifest) {
    using namespace std::chrono;
    const std::string text = value.text();
    const auto number = [&](std::size_t at, std::size_t length) {
        return static_cast<unsigned>(parse_number(head(tail(text, at), length)).value_or(0));
    };
    const year_month_day date{year(static_cast<int>(number(0, 4))), month(number(5, 2)), day(number(8, 2))};
    if (!matches_glob(text, "2??\?-?\?-??") || !date.ok() || number(0, 4) == 0) {
        value.reject(fmt::format("`{}` is not a date", text), "write year, month and day, as in 2021-06-01");
    }
    manifest.as_of = {text, value.line()};
    manifest.as_of_time =
        static_cast<std::uint64_t>(duration_cast<milliseconds>((sys_days(date) + days(1)).time_since_epoch()).count());
}

void read_link_scripts(const Yaml& list, Manifest& manifest) {
    for (const auto& [item, platform] : items_by_platform(list)) {
        manifest.link_scripts.push_back({lower_case(item.text()), item.line(), platform});
    }
}

} // namespace envrun::keys
