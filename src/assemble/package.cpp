#include "assemble/package.hpp"

#include "assemble/archive_package.hpp"
#include "assemble/wheel.hpp"
#include "fetch/bundles.hpp"
#include "fetch/entry_names.hpp"
#include "fetch/tree_writer.hpp"
#include "host/local_files.hpp"
#include "manifests/match_spec.hpp"
#include "support/error.hpp"
#include "support/json.hpp"
#include "support/parallel.hpp"

#include <fmt/format.h>
#include <set>

namespace envrun {
namespace {

constexpr std::string_view default_placeholder = "/opt/anaconda1anaconda2anaconda3";

std::vector<PackageFile> read_paths_json(const std::string& bytes) {
    JsonDocument document(bytes);
    if (const std::uint64_t version = document.root().number("paths_version"); version > 1) {
        throw Error(fmt::format("its paths.json has version {}, and this envrun reads version 1", version), "",
                    "upgrade envrun");
    }
    std::vector<PackageFile> files;
    for (const Json entry : document.root().items("paths")) {
        const std::string_view type = entry.text("path_type");
        const std::string path = TreeWriter::checked_path(entry.text("_path"));
        files.push_back({path, path,
                         type == "softlink"    ? PackageFile::Kind::link
                         : type == "directory" ? PackageFile::Kind::folder
                                               : PackageFile::Kind::file,
                         std::string(entry.text("prefix_placeholder")), entry.text("file_mode") == "binary",
                         entry.is_true("no_link")});
    }
    return files;
}

// Packages from before paths.json have lines of `path` or `placeholder mode path`.
std::vector<PackageFile> read_file_list(const Path& folder) {
    std::vector<PackageFile> files;
    for (const std::string& line : words(read_file(folder / "info/files"), "\r\n")) {
        const std::string path = TreeWriter::checked_path(line);
        files.push_back({path, path,
                         link_target_of(folder / path).empty() ? PackageFile::Kind::file : PackageFile::Kind::link, "",
                         false, false});
    }
    for (const std::string& line : words(read_file_if_present(folder / "info/has_prefix").value_or(""), "\r\n")) {
        const std::string unquoted = replace_all(line, "\"", "");
        std::string_view path = unquoted;
        const std::size_t mode = std::min(path.find(" text "), path.find(" binary "));
        const bool has_mode =
            mode != std::string_view::npos && std::ranges::find(files, path, &PackageFile::path) == files.end();
        const std::string_view placeholder = has_mode ? head(path, mode) : default_placeholder;
        path = has_mode ? tail(path, mode + 1) : path;
        const bool is_binary = has_mode && take_field(path, ' ') == "binary";
        if (const auto file = std::ranges::find(files, path, &PackageFile::path); file != files.end()) {
            file->placeholder = placeholder;
            file->is_binary = is_binary;
        }
    }
    const Strings copied = words(read_file_if_present(folder / "info/no_link").value_or(""), "\r\n");
    for (PackageFile& file : files) {
        file.must_be_copied = has(copied, file.path);
    }
    return files;
}

// Without symbolic links, a bundle has what each led to in its place. A copy needs what its original does, which only
// the same content tells.
void replace_links(Package& package) {
    std::vector<PackageFile> files;
    const auto add_copy = [&](const std::string& path, const std::string& destination) {
        const auto original = std::ranges::find_if(package.files, [&](const PackageFile& other) {
            return !other.placeholder.empty() && other.kind == PackageFile::Kind::file &&
                   File::open(package.folder / other.path).size() == File::open(package.folder / path).size() &&
                   read_file(package.folder / other.path) == read_file(package.folder / path);
        });
        PackageFile& copy = files.emplace_back(original != package.files.end() ? *original : PackageFile());
        copy.path = path;
        copy.destination = destination;
    };
    for (const PackageFile& file : package.files) {
        const Path path = package.folder / file.path;
        if (file.kind != PackageFile::Kind::link) {
            files.push_back(file);
        } else if (is_folder(path)) {
            for (const LocalFile& inner : list_local_files(path)) {
                add_copy(file.path + "/" + inner.name, file.destination + "/" + inner.name);
            }
        } else if (path_exists(path)) {
            add_copy(file.path, file.destination);
        }
    }
    package.files = std::move(files);
}

void add_in_order(Package& package, std::vector<Package>& all, std::set<std::string>& seen,
                  std::vector<Package*>& order) {
    if (!seen.insert(package.name()).second) {
        return;
    }
    for (const std::string& name : package.dependency_names) {
        if (const auto dependency = std::ranges::find(all, name, &Package::name); dependency != all.end()) {
            add_in_order(*dependency, all, seen, order);
        }
    }
    order.push_back(&package);
}

} // namespace

bool Package::has_file(std::string_view path) const {
    return std::ranges::find(files, path, &PackageFile::path) != files.end();
}

Package read_package(const LockedBundle& locked, const Cache& cache) {
    Package package;
    package.locked = locked;
    package.folder = bundle_folder(cache, locked.sha256);
    try {
        package.index_json = read_file(package.folder / "info/index.json");
        JsonDocument document(package.index_json);
        const Json index = document.root();
        package.build = index.text("build");
        package.build_number = index.number("build_number");
        if (locked.name == "python") {
            package.site_packages = TreeWriter::checked_path(
                locked.site_packages.empty() ? index.text("python_site_packages_path") : locked.site_packages);
        }
        if (locked.name == "python" && package.site_packages.empty()) {
            package.site_packages = on_windows
                                        ? "Lib/site-packages"
                                        : fmt::format("lib/python{}/site-packages", Version(locked.version).release());
        }
        package.is_noarch_python = index.text("noarch") == "python";
        for (const std::string& dependency : index.texts("depends")) {
            package.dependency_names.push_back(lower_case(package_name_in(trim(dependency))));
        }
        if (const auto link_json = read_file_if_present(package.folder / "info/link.json");
            link_json && package.is_noarch_python) {
            package.entry_points = JsonDocument(*link_json).root().member("noarch").texts("entry_points");
        }
        const auto paths_json = read_file_if_present(package.folder / "info/paths.json");
        package.files = paths_json ? read_paths_json(*paths_json) : read_file_list(package.folder);
        // That folder is the installer's (CEP 32).
        std::erase_if(package.files, [](const PackageFile& file) { return is_within(file.path, "conda-meta"); });
        for (PackageFile& file : package.files) {
            file.path = unpacked_name(package.folder, file.path);
        }
        if (!has_symbolic_links) {
            replace_links(package);
        }
    } catch (const Error& error) {
        throw error.within("cannot read the package " + locked.name);
    }
    return package;
}

std::vector<Package> read_packages(const Recipe& recipe, const Cache& cache) {
    const std::vector<LockedBundle>& bundles = recipe.bundles;
    std::vector<Package> packages(bundles.size());
    parallel_for(bundles.size(), [&](std::size_t i) { packages[i] = read_package(bundles[i], cache); });
    std::set<std::string> seen;
    std::vector<Package*> order;
    for (Package& package : packages) {
        add_in_order(package, packages, seen, order);
    }
    std::vector<Package> ordered;
    ordered.reserve(order.size());
    for (Package* package : order) {
        // A wheel of pip or setuptools takes the place of the one that came with Python.
        const bool is_replaced =
            package->is_noarch_python && std::ranges::find(recipe.wheels, normalized_name(package->name()),
                                                           &LockedBundle::name) != recipe.wheels.end();
        if (!is_replaced) {
            ordered.push_back(std::move(*package));
        }
    }
    const bool has_own_cudnn =
        find_package(ordered, "cudnn") != nullptr ||
        std::ranges::find(recipe.archives, "cudnn", &LockedBundle::name) != recipe.archives.end();
    for (const LockedBundle& archive : recipe.archives) {
        Package& package = ordered.emplace_back(read_archive_package(archive, cache));
        // People copy cuDNN into their toolkit.
        std::erase_if(package.files, [&](const PackageFile& file) {
            return has_own_cudnn && package.kind == Package::Kind::toolkit &&
                   matches_any_glob(file_name_of(file.path), "libcudnn*:cudnn*.h:cudnn*.dll:cudnn*.lib");
        });
    }
    for (const LockedBundle& wheel : recipe.wheels) {
        ordered.push_back(read_wheel(wheel, cache));
    }
    return ordered;
}

const Package* find_package(const std::vector<Package>& packages, std::string_view name) {
    const auto found = std::ranges::find(packages, name, &Package::name);
    return found != packages.end() && found->kind == Package::Kind::conda ? &*found : nullptr;
}

void write_package_record(const Package& package, const Strings& installed_files, const Path& prefix) {
    const LockedBundle& locked = package.locked;
    JsonObject record(package.index_json);
    record.set("channel", locked.source);
    record.set("fn", std::string(file_name_of(locked.path)));
    record.set("sha256", locked.sha256);
    record.set("size", locked.size);
    record.set("files", installed_files);
    const std::string name =
        fmt::format("{}-{}-{}.json", locked.name, locked.version, replace_all(package.build, "/", "_"));
    write_new_file(prefix / "conda-meta" / name, record.text(), mode_read_only);
}

} // namespace envrun
