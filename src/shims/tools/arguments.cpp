#include "shims/tools/arguments.hpp"

#include "shims/layout.hpp"
#include "shims/slices.hpp"

#include <algorithm>
#include <cstdlib>
#include <unistd.h>

namespace envrun::shim {
namespace {

constexpr std::string_view host_toolkit_parents[] = {"/usr/local/", "/opt/", "/usr/lib/"};
constexpr std::string_view toolkit_parts[] = {"/include", "/lib64", "/lib", "/nvvm", "/bin"};
constexpr std::string_view nested_toolkit_parts[] = {"/targets/x86_64-linux", "/extras/CUPTI"};
constexpr std::string_view include_options[] = {"-isystem=", "-isystem", "--include-path=", "--include-path", "-I"};
constexpr std::string_view options_that_stop_before_linking = "-c:-S:-E:-M:-MM:-fsyntax-only:-r:*-header:--precompile";
constexpr std::string_view options_with_a_value =
    "-o:-x:-I:-L:-D:-U:-B:-MF:-MT:-MQ:-isystem:-iquote:-idirafter:-include:-imacros:-isysroot:--sysroot:-target:"
    "--param:-Xclang:-Xpreprocessor:-Xassembler";

std::string inside(const Pins& pins, std::string_view path) { return pins.root + "/" + std::string(path); }

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// Makefiles and Python's sysconfig pass the environment's folders unquoted, so a space in the cache's path
// arrives as a break between arguments.
Arguments rejoin_split_root(const Arguments& given, const std::string& root) {
    const auto breaks = static_cast<std::size_t>(std::ranges::count(root, ' '));
    Arguments joined;
    for (std::size_t i = 0; i < given.size(); ++i) {
        std::string whole = given[i];
        std::size_t last = i;
        if (breaks > 0 && whole.ends_with(head(root, root.find(' ')))) {
            while (last + 1 < given.size() && last - i < breaks) {
                whole += " " + given[++last];
            }
        }
        if (last > i && contains(tail(whole, given[i].size() - root.find(' ')), root)) {
            joined.push_back(whole);
            i = last;
        } else {
            joined.push_back(given[i]);
        }
    }
    return joined;
}

// The length of "cuda" or "cuda-12.4", and of a nested folder after it, at the start of `rest`; 0 unless what
// follows is a part that the pinned toolkit has too. A path such as cuda/samples stays the host's.
std::size_t host_toolkit_length(std::string_view rest) {
    const std::string_view folder = head(rest, rest.find_first_of("/,: "));
    if (folder != "cuda" &&
        (!folder.starts_with("cuda-") || folder.find_first_not_of("0123456789.", 5) != std::string_view::npos)) {
        return 0;
    }
    std::size_t length = folder.size();
    while (tail(rest, length).starts_with("//")) {
        ++length;
    }
    for (const std::string_view nested : nested_toolkit_parts) {
        length += is_within(tail(rest, length), nested) ? nested.size() : 0;
    }
    const std::string_view inner = head(tail(rest, length), tail(rest, length).find_first_of(",: "));
    const bool is_pinned_part =
        std::ranges::any_of(toolkit_parts, [&](std::string_view part) { return is_within(inner, part); });
    return inner.empty() || is_pinned_part ? length : 0;
}

bool starts_a_path(std::string_view before) {
    return before.empty() || contains(",:= ", tail(before, before.size() - 1)) ||
           (before.starts_with('-') && !contains(before, "/"));
}

std::string map_host_toolkit(std::string argument, const Pins& pins) {
    if (argument.starts_with("-D")) {
        return argument;
    }
    const std::string toolkit = inside(pins, layout::toolkit);
    for (const std::string_view parent : host_toolkit_parents) {
        for (std::size_t at = argument.find(parent); at != std::string::npos; at = argument.find(parent, at + 1)) {
            const std::size_t length = host_toolkit_length(tail(argument, at + parent.size()));
            if (length > 0 && starts_a_path(head(argument, at))) {
                argument.replace(at, parent.size() + length, toolkit);
                at += toolkit.size() - 1;
            }
        }
    }
    return argument;
}

bool holds_rival_headers(const std::string& folder, const Pins& pins) {
    if (is_within(folder, pins.root)) {
        return false;
    }
    return (pins.cuda && exists(folder + "/cuda_runtime_api.h")) ||
           (pins.cudnn && (exists(folder + "/cudnn_version.h") ||
                           (exists(folder + "/cudnn.h") && exists(folder + "/../lib64/libcudnn.so"))));
}

bool includes_rival_headers(const Arguments& arguments, std::size_t at, const Pins& pins) {
    for (const std::string_view option : include_options) {
        if (arguments[at] == option) {
            return at + 1 < arguments.size() && holds_rival_headers(arguments[at + 1], pins);
        }
        if (arguments[at].starts_with(option)) {
            return holds_rival_headers(arguments[at].substr(option.size()), pins);
        }
    }
    return false;
}

// The pinned headers go ahead of a rival's, but otherwise last: a project's own cuda.h or its copy of CUB
// must still win.
void add_pinned_headers(Arguments& arguments, const Pins& pins) {
    const std::string headers = inside(pins, layout::toolkit_headers);
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const bool is_passed_on = at > 0 && arguments[at - 1].starts_with("-X");
        if (!is_passed_on && includes_rival_headers(arguments, at, pins)) {
            arguments.insert(arguments.begin() + static_cast<std::ptrdiff_t>(at), "-I" + headers);
            return;
        }
    }
    const char* search_path = std::getenv("CPATH");
    bool is_outranked = false;
    for (std::string_view rest = search_path != nullptr ? search_path : ""; !rest.empty();) {
        is_outranked |= holds_rival_headers(std::string(take_field(rest, ':')), pins);
    }
    if (std::ranges::find(arguments, "-I" + headers) == arguments.end()) {
        arguments.push_back((is_outranked ? "-I" : "-isystem") + headers);
    }
}

// The host's cuDNN or NCCL, where the manifest allows it, lies in the toolkit that was mapped away.
Arguments unmapped_folders(const Arguments& given, const Pins& pins, std::string_view include_option) {
    Arguments folders;
    for (std::size_t at = 0; at < given.size() && pins.cuda && pins.allows_host_libraries; ++at) {
        const std::string argument =
            at > 0 && (given[at - 1] == "-I" || given[at - 1] == "-L") ? given[at - 1] + given[at] : given[at];
        if (matches_any_glob(argument, "-I/*:-L/*") && map_host_toolkit(argument, pins) != argument) {
            folders.push_back(argument[1] == 'I' ? std::string(include_option) + argument.substr(2) : argument);
        }
    }
    return folders;
}

bool has_any(const Arguments& arguments, std::string_view patterns) {
    return std::ranges::any_of(arguments,
                               [&](const std::string& argument) { return matches_any_glob(argument, patterns); });
}

void append(Arguments& arguments, const Arguments& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
}

void add_pinned_packages(Arguments& arguments, const Pins& pins, bool is_linking) {
    const std::string prefix = inside(pins, layout::prefix);
    arguments.push_back("-isystem" + prefix + "/include");
    if (has_any(arguments, "*/usr/include/python*")) {
        arguments.push_back("-idirafter" + inside(pins, layout::host_headers));
    }
    if (pins.compiler_is_clang) {
        arguments.emplace_back("-Wno-unused-command-line-argument");
    }
    if (is_linking) {
        // A linker with a sysroot looks for -rpath inside it, so the libraries' own needs take -rpath-link.
        append(arguments, {"-L" + prefix + "/lib", "-Xlinker", "-rpath-link", "-Xlinker", prefix + "/lib"});
    }
    if (is_linking && !has_any(arguments, "-static:-static-pie")) {
        append(arguments, {"-Xlinker", "-rpath", "-Xlinker", prefix + "/lib"});
        // As DT_RPATH, which an older libstdc++ on LD_LIBRARY_PATH does not outrank.
        arguments.insert(arguments.begin(), "-Wl,--disable-new-dtags");
    }
}

// Linker flags count as input, so adding them to `gcc -v` or to a header's compilation would start a link.
bool links(const Arguments& arguments) {
    bool has_input = false;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const std::string& argument = arguments[at];
        if (matches_any_glob(argument, options_that_stop_before_linking)) {
            return false;
        }
        const bool is_value = at > 0 && matches_any_glob(arguments[at - 1], options_with_a_value);
        has_input |= !is_value && (argument == "-" || !matches_any_glob(argument, "-*:*.h:*.hh:*.hpp:*.hxx"));
    }
    return has_input;
}

Arguments with_pinned_paths(const Arguments& given, const Pins& pins) {
    Arguments arguments = rejoin_split_root(given, pins.root);
    if (pins.cuda) {
        for (std::string& argument : arguments) {
            argument = map_host_toolkit(argument, pins);
        }
    }
    return arguments;
}

} // namespace

Arguments compiler_arguments(const Arguments& given, const Pins& pins) {
    Arguments arguments = with_pinned_paths(given, pins);
    const bool is_linking = links(arguments);
    const Arguments operands(std::ranges::find(arguments, "--"), arguments.end());
    arguments.resize(arguments.size() - operands.size());
    if (pins.cuda || pins.cudnn) {
        add_pinned_headers(arguments, pins);
    }
    if (is_linking && (pins.cuda || pins.cudnn)) {
        arguments.insert(arguments.begin(), "-L" + inside(pins, layout::toolkit_libraries));
        arguments.push_back("-L" + inside(pins, layout::toolkit_stubs));
    }
    if (pins.compiler) {
        add_pinned_packages(arguments, pins, is_linking);
    }
    append(arguments, unmapped_folders(given, pins, "-idirafter"));
    append(arguments, operands);
    return arguments;
}

Arguments nvcc_arguments(const Arguments& given, const Pins& pins) {
    Arguments arguments = with_pinned_paths(given, pins);
    append(arguments, unmapped_folders(given, pins, "-I"));
    if (!arguments.empty() && !has_any(arguments, "-ccbin*:--compiler-bindir*")) {
        arguments.insert(arguments.begin(), {"-ccbin", inside(pins, layout::shims) + "/c++"});
    }
    return arguments;
}

} // namespace envrun::shim
