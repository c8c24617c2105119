#include "assemble/relocation.hpp"

#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// Files that their readers split at spaces, and in which a backslash prevents it.
constexpr std::string_view files_with_escapes = "lib/gcc/*/specs:bin/*.cfg:*/pkgconfig/*.pc";

std::string relocate_text(std::string_view text, const PackageFile& file, const std::string& prefix) {
    std::string first_line;
    if (const std::string_view line = head(text, text.find('\n'));
        line.starts_with("#!") && trim(tail(line, 2)).starts_with(file.placeholder)) {
        const std::string_view rest = tail(line, line.find(file.placeholder) + file.placeholder.size());
        const std::string_view program = head(rest, rest.find_first_of(" \t\r"));
        first_line =
            shebang(prefix + std::string(program), replace_all(tail(rest, program.size()), file.placeholder, prefix));
        text.remove_prefix(line.size());
    }
    const bool needs_escapes = matches_any_glob(file.path, files_with_escapes);
    return with_header(first_line,
                       replace_all(text, file.placeholder, needs_escapes ? replace_all(prefix, " ", "\\ ") : prefix));
}

// Each C string keeps its length, by padding, so that nothing after it moves.
void relocate_binary(const File& original, const PackageFile& file, const std::string& prefix, const File& copy) {
    const std::string& placeholder = file.placeholder;
    if (prefix.size() > placeholder.size()) {
        throw Error(fmt::format("{} has room for a path of {} bytes, and the environment's has {}", file.path,
                                placeholder.size(), prefix.size()),
                    "", "set ENVRUN_CACHE to a shorter path");
    }
    const std::boyer_moore_horspool_searcher searcher(placeholder.begin(), placeholder.end());
    std::string block(std::min<std::uint64_t>(original.size(), 256U << 10U), '\0');
    for (std::uint64_t offset = 0, size = original.size(); offset < size;) {
        const std::string_view read = head(block, original.read_at(offset, block));
        // No string is split between two blocks.
        const std::string_view bytes = offset + read.size() < size ? head(read, read.rfind('\0') + 1) : read;
        for (const char* at = bytes.begin(); (at = std::search(at, bytes.end(), searcher)) != bytes.end();) {
            const std::string_view text(at, std::find(at, bytes.end(), '\0'));
            std::string replaced = replace_all(text, placeholder, prefix);
            replaced.resize(text.size());
            std::ranges::copy(replaced, block.begin() + (at - bytes.begin()));
            at = text.end();
        }
        copy.write_at(offset, bytes);
        offset += bytes.size();
        block.resize(bytes.empty() ? 2 * block.size() : block.size());
    }
}

} // namespace

// After a form feed, # begins a comment for Python and not for the shell. A string would displace the docstring.
std::string python_header_through_shell(std::string_view interpreter, std::string_view options) {
    return fmt::format("#!/bin/sh\n\f# 2>/dev/null; exec \"{}\"{} \"$0\" \"$@\"", interpreter, options);
}

// The kernel reads at most 127 bytes of a #! line, and ends the interpreter's path at a space.
std::string shebang(const std::string& interpreter, std::string_view options) {
    std::string line = fmt::format("#!{}{}", interpreter, options);
    if (line.size() <= 127 && !contains(interpreter, " ")) {
        return line;
    }
    if (file_name_of(interpreter).starts_with("python")) {
        return python_header_through_shell(interpreter, options);
    }
    return fmt::format("#!/usr/bin/env {}{}{}", trim(options).empty() ? "" : "-S ", file_name_of(interpreter), options);
}

std::vector<std::pair<std::string, std::string>> script_files(const std::string& name, std::string text) {
    return {{name, std::move(text)}};
}

bool needs_relocation(const PackageFile& file) { return !file.placeholder.empty(); }

void relocate(const File& original, const PackageFile& file, const std::string& prefix, const File& copy) {
    if (file.is_binary) {
        relocate_binary(original, file, prefix, copy);
    } else {
        copy.write_at(0, relocate_text(original.read_all(), file, prefix));
    }
}

} // namespace envrun
