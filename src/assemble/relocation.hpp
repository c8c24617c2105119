#pragma once

#include "assemble/package.hpp"

// Making a package's files true of the prefix that they are installed in.
namespace envrun {

bool needs_relocation(const PackageFile& file);

// Writes the file's content with the prefix in place of its placeholder.
void relocate(const File& original, const PackageFile& file, const std::string& prefix, const File& copy);

// The first line of a script.
std::string shebang(const std::string& interpreter, std::string_view options);

// For Linux: two lines by which the shell, which expands the interpreter's path, hands the script to Python.
std::string python_header_through_shell(std::string_view interpreter, std::string_view options);

// `rest` begins with the end of the script's old first line.
inline std::string with_header(std::string header, std::string_view rest) {
    // Python looks for an encoding in the first two lines only, so it joins a header that takes both.
    const std::string_view line = head(tail(rest, 1), tail(rest, 1).find('\n'));
    const bool joins = contains(header, "\n") && matches_glob(replace_all(line, ":", "="), "#*coding=*");
    return joins ? header.append(" ").append(tail(rest, 1)) : header.append(rest);
}

// The names and contents of the files that make a Python script a command.
std::vector<std::pair<std::string, std::string>> script_files(const std::string& name, std::string text);

} // namespace envrun
