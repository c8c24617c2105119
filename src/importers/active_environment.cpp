#include "importers/readers.hpp"

#include "fetch/address.hpp"
#include "host/search_order.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// pip notes where a package came from, unless that was an index (PEP 610).
void add_distribution(const Path& folder, Spec& spec) {
    const Strings parts = split(folder.stem().string(), '-');
    const JsonDocument document(read_file_if_present(folder / "direct_url.json").value_or("{}"));
    const std::string address(document.root().text("url"));
    const Json repository = document.root().member("vcs_info");
    const std::optional<Path> local = address.empty() ? std::nullopt : local_path_of(address);
    if (!repository.text("commit_id").empty()) {
        spec.add_pip(fmt::format("{} @ {}+{}@{}{}{}", parts[0], repository.text("vcs"), address,
                                 repository.text("commit_id"),
                                 document.root().text("subdirectory").empty() ? "" : "#subdirectory=",
                                 document.root().text("subdirectory")));
    } else if (local && is_within(real_path(*local).string(), spec.project.string())) {
        const std::string path = real_path(*local).lexically_relative(spec.project).generic_string();
        spec.add_pip((document.root().member("dir_info").is_true("editable") ? "-e " : "") +
                     (path == "." ? path : "./" + path));
    } else if (local) {
        spec.leave_out(parts[0] + ", which was installed from outside the project");
    } else {
        spec.add_pip(address.empty() ? fmt::format("{}=={}", normalized_name(parts[0]), parts[1])
                                     : fmt::format("{} @ {}", parts[0], address));
    }
}

} // namespace

Spec read_active_environment(const Variables& variables, const Path& project) {
    const bool is_venv = !lookup(variables, "VIRTUAL_ENV").empty();
    const Path prefix = lookup(variables, is_venv ? "VIRTUAL_ENV" : "CONDA_PREFIX");
    if (!path_exists(prefix / (is_venv ? "pyvenv.cfg" : "conda-meta"))) {
        throw Error("no conda environment or venv is active", "neither VIRTUAL_ENV nor CONDA_PREFIX names one",
                    "activate the one that works, and try again");
    }
    Spec spec{is_venv ? "the active venv" : "the active conda environment", project};
    for (const std::string& line : text_lines(read_file_if_present(prefix / "pyvenv.cfg").value_or(""))) {
        if (const Strings parts = words(line, "= "); parts.size() > 1 && parts[0].starts_with("version")) {
            spec.add_clue("python", std::string(head(parts[1], parts[1].find('.', 2))), "Python " + parts[1]);
        } else if (parts == Strings{"include-system-site-packages", "true"}) {
            spec.leave_out("the packages of the Python that it was made from");
        }
    }
    std::string site_packages = on_windows ? "Lib/site-packages" : "lib/py*/site-packages";
    std::vector<ExactPackage> packages;
    for (const Path& file : paths_matching(prefix, "conda-meta/*.json")) {
        const JsonDocument record(read_file(file));
        const Json fields = record.root();
        packages.push_back(
            {std::string(fields.text("channel").empty() ? folder_of(fields.text("url")) : fields.text("channel")),
             fmt::format("{}={}={}", fields.text("name"), fields.text("version"), fields.text("build"))});
        if (fields.text("name") == "python" && !fields.text("python_site_packages_path").empty()) {
            site_packages = fields.text("python_site_packages_path");
        }
    }
    spec.add_exact(packages);
    if (contains(read_file_if_present(prefix / "conda-meta/state").value_or(""), "env_vars")) {
        spec.leave_out("its variables; write those that the job needs under `env`");
    }
    for (const Path& folder : paths_matching(prefix, site_packages + "/*-*.dist-info")) {
        if (trim(read_file_if_present(folder / "INSTALLER").value_or("conda")) != "conda") {
            add_distribution(folder, spec);
        }
    }
    return spec;
}

} // namespace envrun
