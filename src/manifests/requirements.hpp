#pragma once

#include "support/files.hpp"

#include <map>

namespace envrun {

// The manifest's `pip` lines, with the files that they include read in.
struct Requirements {
    // Adds a line of the manifest. `place` is for messages, and `project` is the manifest's folder.
    void add(std::string_view line, const std::string& place, const Path& project);

    [[nodiscard]] bool empty() const { return lines.empty(); }
    // All that a lock depends on.
    [[nodiscard]] Strings requests() const;

    Strings lines;
    Strings constraints;
    // Each file that was read, relative to the project, with included_file_key of it.
    std::map<std::string, std::string> files;
    // Those among them in which a local project names its own requirements.
    Strings project_files;
};

// Changes with a file's text, though not with its line ends; empty if there is no such file.
std::string included_file_key(const Path& file);

// The folder of a line such as "-e ." or "./lib[extra]"; nothing for any other line.
std::optional<std::string> local_folder_in(std::string_view line);

// "typing-extensions" for Typing_Extensions (PEP 503).
std::string normalized_name(std::string_view name);

} // namespace envrun
