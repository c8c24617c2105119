#pragma once

#include "assemble/package.hpp"

// Making a package's files true of the prefix that they are installed in.
namespace envrun {

// The file's content with the prefix in place of its placeholder.
std::string relocate(std::string content, const PackageFile& file, const std::string& prefix);

// A wheel's script, with the Python that its first line leaves open.
std::string with_interpreter(const std::string& script, const std::string& python);

// The name and text of the script for an entry point such as "pip = pip._internal.cli.main:main".
std::pair<std::string, std::string> entry_point_script(std::string_view entry_point, const std::string& python);

} // namespace envrun
