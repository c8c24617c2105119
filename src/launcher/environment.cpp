#include "launcher/environment.hpp"

#include "shims/layout.hpp"
#include "support/storage.hpp"

namespace envrun {
namespace {

constexpr std::pair<std::string_view, std::string Environment::*> texts[] = {
    {"root", &Environment::root},
    {"boot", &Environment::boot},
    {"cuda", &Environment::cuda},
    {"cudnn", &Environment::cudnn},
    {"python", &Environment::python},
    {"compiler", &Environment::compiler},
    {"site-packages", &Environment::site_packages},
};

constexpr std::pair<std::string_view, Strings Environment::*> lists[] = {
    {"nvcc-arch", &Environment::nvcc_archs},         {"set", &Environment::set_variables},
    {"prepend", &Environment::prepended_variables},  {"default", &Environment::default_variables},
    {"extend", &Environment::extended_variables},    {"wheel", &Environment::wheels},
    {"from-wheels", &Environment::pins_from_wheels}, {"key-file", &Environment::key_files},
};

} // namespace

Environment Environment::from(const Records& records) {
    Environment environment;
    for (const auto& [name, member] : texts) {
        environment.*member = records.one(name);
    }
    for (const auto& [name, member] : lists) {
        environment.*member = records.all(name);
    }
    return environment;
}

void Environment::add_to(Records& records) const {
    for (const auto& [name, member] : texts) {
        records.add(name, this->*member);
    }
    for (const auto& [name, member] : lists) {
        records.add_each(name, this->*member);
    }
}

std::string Environment::path(std::string_view inside) const {
    return native_path(std::string(root).append("/").append(inside));
}

Strings Environment::program_folders() const {
    Strings folders;
    for (const std::string& folder : split(layout::program_folders, ':')) {
        folders.push_back(path(std::string(layout::prefix) + (folder == "." ? "" : "/" + folder)));
    }
    for (std::string_view choices = on_windows ? "ucrt64:clang64:mingw64:clangarm64" : ""; !choices.empty();) {
        // Of MSYS2's kinds, the first that is there.
        if (std::string folder = path("prefix/Library/" + std::string(take_field(choices, ':')) + "/bin");
            path_exists(folder)) {
            folders.insert(folders.begin() + 1, std::move(folder));
            break;
        }
    }
    return folders;
}

bool Environment::is_settled() const { return boot.empty() || boot == boot_id(); }

bool Environment::is_intact() const {
    return !key_files.empty() &&
           std::ranges::all_of(key_files, [&](const std::string& file) { return path_exists(path(file)); });
}

} // namespace envrun
