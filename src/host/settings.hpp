#pragma once

#include "support/process.hpp"

namespace envrun {

// The settings of the machine: variables, then the user's config.yaml, then the system's.
struct Settings {
    Path cache;
    // Where this user may write, if `cache` is another's; empty without a home folder.
    Path user_cache;
    std::string conda_mirror;
    std::string nvidia_mirror;
    bool offline = false;
    // Those that are set but that this version has no use for.
    Strings unsupported;
};

Settings read_settings(const Variables& variables, const Path& system_folder = "/etc");

// The folder that an XDG variable names, else its default under HOME; empty if there is neither.
Path user_folder(const Variables& variables, std::string_view variable, std::string_view under_home);

// Replaces a leading ~, which no shell has seen in a file or between quotes.
Path expand_home(std::string_view path, const Variables& variables);

} // namespace envrun
