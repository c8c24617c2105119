#include "assemble/building.hpp"

#include "assemble/activation.hpp"
#include "assemble/prefix.hpp"
#include "assemble/scripts.hpp"
#include "assemble/shims.hpp"
#include "assemble/toolkit.hpp"
#include "fetch/tree_record.hpp"
#include "manifests/compatibility.hpp"
#include "manifests/version.hpp"
#include "shims/families.hpp"
#include "shims/layout.hpp"
#include "support/parallel.hpp"

#include <fmt/format.h>
#include <unordered_map>

namespace envrun {
namespace {

// The manifest's own bundles go on the search paths, and frameworks get the variables that they need.
void describe_extras(const std::vector<Package>& packages, Environment& environment) {
    using Places = std::vector<std::pair<const char*, const char*>>;
    const Places search_paths =
        on_windows ? Places{{"PATH", "/lib"},    {"PATH", "/bin"},        {"LIB", "/lib"},
                            {"LIB", "/lib/x64"}, {"INCLUDE", "/include"}, {"CMAKE_PREFIX_PATH", ""}}
                   : Places{{"PATH", "/bin"},         {"LD_LIBRARY_PATH", "/lib"}, {"LD_LIBRARY_PATH", "/lib64"},
                            {"LIBRARY_PATH", "/lib"}, {"LIBRARY_PATH", "/lib64"},  {"CPATH", "/include"},
                            {"CMAKE_PREFIX_PATH", ""}};
    Strings names;
    for (const Package& package : packages) {
        names.push_back(package.name());
        if (package.kind == Package::Kind::wheel || matches_any_glob(package.name(), "pytorch:numpy:tensorflow")) {
            environment.wheels.push_back(fmt::format(
                "{}={}", package.kind == Package::Kind::wheel ? package.name() : pypi_names_of(package.name()).front(),
                package.locked.version + (package.kind == Package::Kind::wheel ? "" : "+conda")));
        }
        const std::string folder = environment.path(fmt::format("{}/opt/{}", layout::prefix, package.name()));
        for (const auto& [variable, subfolder] : search_paths) {
            if (package.kind == Package::Kind::other && path_exists(folder + subfolder)) {
                environment.prepended_variables.push_back(
                    fmt::format("{}={}", variable, native_path(folder + subfolder)));
            }
        }
        if (package.kind == Package::Kind::other) {
            std::string name = replace_all(package.name(), "-", "_");
            std::ranges::transform(name, name.begin(), upper_letter);
            environment.set_variables.push_back(fmt::format("{}_ROOT={}", name, folder));
        }
    }
    std::ranges::move(framework_defaults(names), std::back_inserter(environment.default_variables));
}

// In the order of installation, so the first for each name is its one provider.
void list_providers(const std::vector<Package>& packages, const Environment& environment) {
    std::string lines;
    for (const Package& package : packages) {
        for (const PackageFile& file : package.files) {
            if (const std::string_view name = file_name_of(file.destination);
                family_of(name) != Family::other && !contains(file.destination, "/stubs/")) {
                lines += fmt::format("{} {} {}\n", name, package.name(), package.locked.version);
            }
        }
    }
    write_new_file(environment.path(layout::providers_file), lines, mode_read_only);
}

// By their names in the environment.
std::unordered_map<std::string, RecordedFile> files_of_bundles(const std::vector<Package>& packages,
                                                               const std::vector<InstalledFile>& installed) {
    std::vector<TreeRecord> records;
    std::vector<std::unordered_map<std::string_view, RecordedFile*>> by_name(packages.size());
    records.reserve(packages.size());
    for (std::size_t i = 0; i < packages.size(); ++i) {
        for (RecordedFile& file :
             records.emplace_back(TreeRecord::load(packages[i].folder).value_or(TreeRecord())).files) {
            by_name[i].emplace(file.name, &file);
        }
    }
    std::unordered_map<std::string, RecordedFile> known(installed.size());
    for (const InstalledFile& file : installed) {
        const auto& files = by_name[static_cast<std::size_t>(file.package - packages.data())];
        // On Windows a wheel's GPU library may have become another's.
        if (const auto found = files.find(file.shared_from);
            found != files.end() && !(on_windows && family_of(file_name_of(file.shared_from)) != Family::other)) {
            known.emplace("prefix/" + file.destination, RecordedFile{"", found->second->kind, found->second->content});
        }
    }
    return known;
}

// A file that is a bundle's own has its hash already; only the others are read.
void record_files(const std::vector<Package>& packages, const std::vector<InstalledFile>& installed, const Path& root) {
    std::unordered_map<std::string, RecordedFile> known;
    TreeRecord record;
    parallel_for(2, [&](std::size_t half) {
        if (half == 0) {
            record.files = walk_tree(root);
        } else {
            known = files_of_bundles(packages, installed);
        }
    });
    parallel_for(record.files.size(), [&](std::size_t i) {
        RecordedFile& file = record.files[i];
        if (const auto same = known.find(file.name); file.kind != RecordedFile::Kind::link && same != known.end()) {
            file = {file.name, same->second.kind, same->second.content};
        } else if (file.kind != RecordedFile::Kind::link) {
            file = {file.name,
                    File::open(root / file.name).is_executable() ? RecordedFile::Kind::program
                                                                 : RecordedFile::Kind::file,
                    ContentHash::of_file(root / file.name)};
        }
    });
    record.store(root);
}

} // namespace

Stack stack_of(const Environment& environment) {
    Stack stack{environment.cuda, environment.cudnn, {}, environment.pins_from_wheels};
    for (std::string_view wheel : environment.wheels) {
        const std::string name(take_field(wheel, '='));
        stack.wheels.emplace(name, wheel);
    }
    return stack;
}

Environment build_environment(const Recipe& recipe, const Path& folder, const Cache& cache, Reporter& reporter) {
    const std::vector<Package> packages = read_packages(recipe, cache);

    Environment environment;
    environment.root = folder.string();
    const Path prefix = environment.path(layout::prefix);
    const FileSharer sharer(cache.scratch());
    make_folder(prefix);
    run_link_scripts(LinkStage::before, packages, recipe.link_scripts, environment, reporter);
    const std::vector<InstalledFile> files = install_packages(packages, prefix, recipe.link_scripts, sharer, reporter);
    Strings installed;
    std::ranges::transform(files, std::back_inserter(installed), &InstalledFile::destination);
    run_link_scripts(LinkStage::after, packages, recipe.link_scripts, environment, reporter);
    capture_activation(packages, cache, environment);
    assemble_toolkit(recipe, packages, installed, sharer, environment);
    if (const Package* python = find_package(packages, "python")) {
        environment.python = Version(python->locked.version).release();
        environment.site_packages = python->site_packages;
        environment.key_files.emplace_back(layout::python);
    }
    install_shims(recipe, environment);
    describe_extras(packages, environment);
    list_providers(packages, environment);
    // What a bundle holds was not known when locking.
    check_stack(stack_of(environment));
    // An install script may have changed any file.
    record_files(packages, recipe.link_scripts.empty() ? files : std::vector<InstalledFile>{}, folder);
    return environment;
}

} // namespace envrun
