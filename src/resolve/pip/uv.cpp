#include "resolve/pip/uv.hpp"

#include "fetch/address.hpp"
#include "fetch/authorities.hpp"
#include "host/settings.hpp"
#include "resolve/pip/pylock.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::chrono::hours longest_build(12);

// Prints pip's settings of where packages are, as its files and then its variables give them.
constexpr const char* print_pip_settings = R"(
import configparser, os
home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
files = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", os.path.expanduser("~/.pip/pip.conf"), home + "/pip/pip.conf"]
if os.name == "nt":
    files = [os.path.join(os.environ.get(name, os.devnull), "pip", "pip.ini") 
             for name in ("ProgramData", "USERPROFILE", "APPDATA")]
chosen = os.environ.get("PIP_CONFIG_FILE", "")
config = configparser.RawConfigParser(strict=False)
config.read([] if chosen == os.devnull else files + [chosen], encoding="utf-8-sig")
for key in "index-url", "extra-index-url", "find-links", "trusted-host":
    found = [config.get(section, name) for section in ("global", "install") for name in (key, key.replace("-", "_"))
             if config.has_option(section, name)]
    print(*os.environ.get("PIP_" + key.upper().replace("-", "_"), found[-1] if found else "").split())
)";

// uv reads its own settings, but not pip's.
void follow_pip_settings(const std::string& python, bool uv_names_an_index, Variables& variables) {
    const Outcome outcome =
        run_captured({python, "-I", "-X", "utf8", "-c", print_pip_settings}, variables, std::chrono::minutes(1));
    if (outcome.status != 0) {
        throw Error("cannot read pip's settings",
                    std::string(file_name_of(replace_all(trim(outcome.errors), "\n", "/"))), "check pip.conf");
    }
    std::string_view lines = outcome.output;
    for (const std::string_view name : {"UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_INSECURE_HOST"}) {
        const std::string_view value = trim(take_field(lines, '\n'));
        const bool gives_way =
            variables.contains("UV_DEFAULT_INDEX") || (uv_names_an_index && !variables.contains("PIP_INDEX_URL"));
        if (!value.empty() && (name != "UV_INDEX_URL" || !gives_way)) {
            variables.emplace(name, name == "UV_FIND_LINKS" ? replace_all(value, " ", ",") : std::string(value));
        }
    }
}

std::string last_lines(const Outcome& outcome) {
    constexpr std::size_t most = 40;
    Strings lines = words(outcome.errors, "\n");
    lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), most)));
    return replace_all(replace_all(trim(join(lines, "\n    ")), "error: ", ""), "  cause: ", "");
}

std::string uv_platform(const Resolution& resolution) {
    if (resolution.platform == "win-64") {
        return "x86_64-pc-windows-msvc";
    }
    // uv knows 2.17, 2.28, and 2.31 to 2.40.
    const std::uint64_t minor = parse_number(split(resolution.glibc, '.').at(1)).value_or(0);
    return fmt::format("x86_64-manylinux_2_{}", minor < 28 ? 17 : minor < 31 ? 28 : std::min<std::uint64_t>(minor, 40));
}

// uv leaves an index's password out of the addresses that it writes.
std::string with_credentials(const std::string& address, const Variables& variables) {
    for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"}) {
        for (const std::string& named : words(lookup(variables, name))) {
            // NAME=ADDRESS
            const std::string_view index = tail(named, head(named, named.find("://")).find('=') + 1);
            if (std::string with_user = contains(address, "://") ? with_user_of(index, address) : address;
                with_user != address) {
                return with_user;
            }
        }
    }
    return address;
}

} // namespace

Uv::Uv(const Environment& environment, Variables variables, Path project, const Network& network)
    : program_(
          find_program("uv", {{"PATH", join(environment.program_folders(), list_separator)}}).value_or("uv").string()),
      python_(environment.path(layout::python)), variables_(std::move(variables)), project_(std::move(project)),
      network_(network) {
    const Folders folders(variables_);
    if (const Path file = folders.system_settings / "uv/uv.toml"; is_system_setting(file)) {
        settings_file_ = file;
    }
    for (const Path& file : {folders.user_settings / "uv/uv.toml", Path(lookup(variables_, "UV_CONFIG_FILE"))}) {
        settings_file_ = is_absolute_path(file.string()) && path_exists(file) ? file : settings_file_;
    }
    const std::string settings = settings_file_.empty() ? "" : read_file(settings_file_);
    follow_pip_settings(python_, matches_any_glob(settings, "*index-url*:*default*=*true*"), variables_);
    variables_.insert({{"UV_CACHE_DIR", network.cache.uv().string()},
                       {"UV_SYSTEM_CERTS", "1"},
                       // An extra index comes first, as +cu118 builds need, but does not hide the main one.
                       {"UV_INDEX_STRATEGY", "unsafe-first-match"}});
    const Authorities trusted(variables_);
    for (const auto& [name, value] :
         {std::pair("SSL_CERT_FILE", trusted.file), std::pair("SSL_CERT_DIR", trusted.folder)}) {
        variables_.erase(name);
        if (!value.empty()) {
            variables_[name] = value;
        }
    }
    variables_["UV_PYTHON_DOWNLOADS"] = "never";
}

Outcome Uv::run(const Strings& arguments) const {
    Strings command{program_,
                    "--directory",
                    project_.string(),
                    "--color",
                    "never",
                    "--no-progress",
                    settings_file_.empty() ? "--no-config" : "--config-file=" + settings_file_.string()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    if (network_.offline) {
        command.emplace_back("--offline");
    }
    if (means_yes(lookup(variables_, "PIP_NO_INDEX"))) {
        command.emplace_back("--no-index");
    }
    return run_captured(command, variables_, longest_build);
}

std::vector<Resolved> Uv::resolve(const Resolution& resolution) const {
    const WorkFolder work = WorkFolder::make_in(network_.cache.scratch());
    const Path output = work.path() / "pylock.toml";
    Strings lines;
    Strings options = resolution.options;
    for (const std::string& line : resolution.lines) {
        const std::string value(tail(line, line.find(' ') + 1));
        if (line.starts_with("--index-url ")) {
            // In a file it would lose to this machine's setting.
            options.push_back("--default-index=" + value);
        } else {
            lines.push_back(line.starts_with("--find-links ") && !contains(value, "://")
                                ? "--find-links " + file_address(project_ / value)
                                : line);
        }
    }
    replace_file(work.path() / "pip.txt", join(lines, "\n") + "\n");
    replace_file(work.path() / "constraints.txt", join(resolution.constraints, "\n") + "\n");
    replace_file(output, format_preferences(resolution.preferred));
    // As addresses, because uv splits the value of --constraints at spaces.
    Strings arguments{"pip",
                      "compile",
                      (work.path() / "pip.txt").string(),
                      "--constraints",
                      file_address(work.path() / "constraints.txt"),
                      "--no-universal",
                      "--output-file",
                      output.string(),
                      "--quiet",
                      "--python",
                      python_,
                      "--python-version",
                      resolution.python,
                      "--python-platform",
                      uv_platform(resolution)};
    arguments.insert(arguments.end(), options.begin(), options.end());
    if (const Outcome outcome = run(arguments); outcome.status != 0) {
        throw Error(fmt::format("cannot lock `pip` for {} and Python {}", resolution.platform, resolution.python),
                    last_lines(outcome));
    }
    std::vector<Resolved> found = parse_pylock(read_file(output), work.path(), project_);
    for (Resolved& resolved : found) {
        resolved.address = with_credentials(resolved.address, variables_);
        for (std::string& address : resolved.alternatives) {
            address = with_credentials(address, variables_);
        }
    }
    return found;
}

void Uv::build(const Strings& arguments, const std::string& what) const {
    Strings with_packages = arguments;
    with_packages.emplace_back("--no-build-isolation");
    const Outcome outcome = run(with_packages);
    const bool lacks_package = contains(outcome.errors, "No module named");
    if (outcome.status != 0 && (!lacks_package || run(arguments).status != 0)) {
        throw Error("cannot build " + what, last_lines(outcome),
                    lacks_package ? "add what its build imports to the manifest's `pip`" : "");
    }
}

} // namespace envrun
