#include "manifests/keys/keys.hpp"

#include <fmt/format.h>

namespace envrun::keys {
namespace {

void check_variable_name(const Yaml& place, const std::string& name) {
    if (!is_variable_name(name)) {
        place.reject(fmt::format("`{}` is not a variable's name", name), "use letters, digits and underscores");
    }
}

} // namespace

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

void read_isolation(const Yaml& value, Manifest& manifest) {
    checked(value, "", [&] { manifest.job.isolation = parse_isolation(value.text()); });
}

void read_host(const Yaml& mapping, Manifest& manifest) {
    constexpr std::size_t longest_list = 4000;
    for (const Yaml& field : mapping.fields({"keep", "libraries"})) {
        for (const Yaml& item : field.items()) {
            if (field.key() == "keep") {
                check_variable_name(item, item.text());
                if (item.text() == "LD_AUDIT") {
                    item.reject("keeping LD_AUDIT would turn the guard off",
                                "an inherited module stays beside the guard; to do without the guard, write "
                                "`isolation: paths`");
                }
                manifest.job.kept_variables.push_back(item.text());
                continue;
            }
            // A DLL's name has no "lib", and one pattern serves both platforms.
            manifest.job.host_libraries.push_back((matches_any_glob(item.text(), "cu*:nv*:npp*") ? "lib" : "") +
                                                  item.text());
            if (item.text().find_first_of("/:, ") != std::string::npos ||
                !(matches_any_glob(item.text(), "lib*:cu*:nv*:npp*") || item.text().starts_with('*'))) {
                item.reject(fmt::format("`{}` is not a pattern for a library's file name", item.text()),
                            "write it as libnccl*, libnccl.so.2 or cudnn64_8.dll, with no folder");
            }
            if (join(manifest.job.host_libraries, ":").size() > longest_list) {
                item.reject(fmt::format("`libraries` is longer than {} characters", longest_list),
                            "use * in the names");
            }
        }
    }
}

} // namespace envrun::keys
