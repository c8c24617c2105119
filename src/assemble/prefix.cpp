#include "assemble/prefix.hpp"

#include "assemble/entry_points.hpp"
#include "assemble/relocation.hpp"
#include "manifests/version.hpp"
#include "shims/families.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"
#include "support/relative_path.hpp"

#include <fmt/format.h>
#include <set>
#include <unordered_map>

namespace envrun {
namespace {

constexpr std::string_view managed_notice =
    "[externally-managed]\nError=This Python belongs to envrun, and every checkout with the same lock shares it.\n"
    " Add the package to the manifest, or use `envrun pip install` in a checkout that you can write to.\n";

// Scripts such as torchrun start this Python and not the layer's, yet must see the layer, and see it first.
constexpr std::string_view layer_hook =
    "import os, site, sys; layer = os.environ.get('ENVRUN_LAYER'); "
    "layer = layer and sys.prefix == sys.base_prefix and os.path.join(layer, "
    "'Lib' if os.name == 'nt' else 'lib/python%d.%d' % sys.version_info[:2] + 't' * ('t' in getattr(sys, 'abiflags', "
    "'')), "
    "'site-packages'); "
    "layer and (sys.path.insert(len(sys.path) - 1, layer), site.addsitedir(layer))\n";

struct Placement {
    const Package* package;
    const PackageFile* file;
    std::string destination;
};

// Decides where everything goes before writing anything, so that folders can be filled in parallel.
class Installation {
public:
    Installation(const std::vector<Package>& packages, const Path& prefix, const Strings& own_copies,
                 const FileSharer& sharer)
        : packages_(packages), prefix_(prefix), own_copies_(own_copies), sharer_(sharer) {
        if (const Package* python = find_package(packages, "python")) {
            const std::string release = Version(python->locked.version).release();
            python_ = on_windows ? (prefix / "python.exe").string() : (prefix / "bin/python").string() + release;
            site_packages_ = python->site_packages;
        }
    }

    std::vector<InstalledFile> run() {
        make_folder(prefix_);
        find_links();
        real_folder("conda-meta");
        const std::vector<std::vector<Placement>> batches = plan_batches();
        parallel_for(batches.size() + packages_.size(), [&](std::size_t i) {
            if (i >= batches.size()) {
                record(packages_[i - batches.size()]);
                return;
            }
            for (const Placement& placement : batches[i]) {
                within(*placement.package, [&] { place(placement); });
            }
        });
        write_generated_files();
        std::vector<InstalledFile> installed;
        for (const std::vector<Placement>& batch : batches) {
            for (const Placement& placement : batch) {
                // An install script may remove its own package's files.
                if (!has(own_copies_, placement.package->name())) {
                    const PackageFile& file = *placement.file;
                    const bool is_shared = !file.is_python_script && !file.must_be_copied && !needs_relocation(file) &&
                                           !generated_.contains(placement.destination);
                    installed.push_back({placement.package, placement.destination, is_shared ? file.path : ""});
                }
            }
        }
        return installed;
    }

    void mention_overwritten(Reporter& reporter) const {
        Strings pairs;
        for (const auto& [pair, file] : overwritten_) {
            pairs.push_back(fmt::format("{} ({})", pair, file));
        }
        if (!pairs.empty()) {
            reporter.note("some packages have files of the same name; took those of " + listing(pairs));
        }
    }

private:
    template <class Work> static void within(const Package& package, const Work& work) {
        try {
            work();
        } catch (const Error& error) {
            throw error.within("cannot install " + package.name());
        }
    }

    [[nodiscard]] std::string destination_of(const Package& package, const std::string& path) const {
        if (!package.is_noarch_python) {
            return path;
        }
        if (python_.empty()) {
            throw Error("cannot install " + package.name(), "it is a Python package, and the lock has no Python",
                        "add `python` to the manifest");
        }
        if (is_within(path, "site-packages")) {
            return site_packages_ + path.substr(std::string_view("site-packages").size());
        }
        return is_within(path, "python-scripts")
                   ? std::string(layout::scripts) + path.substr(std::string_view("python-scripts").size())
                   : path;
    }

    // The shallowest first, since a link may lie under another.
    void find_links() {
        std::vector<std::pair<std::string, Path>> links;
        for (const Package& package : packages_) {
            for (const PackageFile& file : package.files) {
                if (file.kind == PackageFile::Kind::link) {
                    links.emplace_back(destination_of(package, file.destination), package.folder / file.path);
                    links_[links.back().first] = links.back().second;
                }
            }
        }
        std::ranges::stable_sort(links, {}, [](const auto& link) { return std::ranges::count(link.first, '/'); });
        for (const auto& [name, source] : links) {
            links_.emplace(confined_path(file_name_of(name), real_folder(std::string(folder_of(name)))).value_or(""),
                           source);
        }
    }

    // Makes a folder, and returns where it really is: one package may put files under another's link.
    const std::string& real_folder(const std::string& folder, int links_followed = 0) {
        if (const auto known = real_folders_.find(folder); known != real_folders_.end()) {
            return known->second;
        }
        const std::string parent = real_folder(std::string(folder_of(folder)), links_followed);
        std::string real = confined_path(file_name_of(folder), parent).value_or("");
        if (const auto link = links_.find(real); link != links_.end()) {
            constexpr int most_links = 40;
            const std::optional<std::string> target = confined_path(link_target(link->second), parent);
            if (!target || links_followed > most_links) {
                throw Error(fmt::format("cannot install into {}", folder),
                            "it is a link that leads outside the environment");
            }
            real = real_folder(*target, links_followed + 1);
        } else {
            make_folder(prefix_ / real);
        }
        return real_folders_[folder] = real;
    }

    void note_overwrite(const Package& earlier, const Package& later, const std::string& file) {
        if (&earlier != &later && earlier.kind == Package::Kind::conda && later.kind == Package::Kind::conda) {
            overwritten_.try_emplace(fmt::format("{} over {}", later.name(), earlier.name()), file);
        }
    }

    void check_overwrite(const Placement& first, const Placement& second) {
        note_overwrite(*first.package, *second.package, first.destination);
        if (first.package->kind == Package::Kind::wheel && first.package != second.package &&
            family_of(file_name_of(first.destination)) != Family::other) {
            throw Error(
                fmt::format("{} and {} cannot be installed together", first.package->name(), second.package->name()),
                "both have " + first.destination, "choose builds of the frameworks that use the same CUDA");
        }
    }

    using Positions = std::unordered_map<std::string, std::size_t>;

    void check_for_files_where_folders_are(const std::vector<Placement>& placements, const Positions& positions) const {
        for (const auto& [folder, real] : real_folders_) {
            if (const auto position = positions.find(comparable_path(real)); position != positions.end()) {
                const auto other = std::ranges::find_if(placements, [&, &inside = real](const Placement& placement) {
                    return placement.destination.starts_with(inside + "/");
                });
                throw Error(fmt::format("{} has a file {}, where {} has a folder",
                                        placements[position->second].package->name(), real,
                                        other != placements.end() ? other->package->name() : "the environment"),
                            "", "remove one of them, or pin other versions");
            }
        }
    }

    // They are written last, so each that a later package replaces is left out.
    void plan_entry_points(const std::vector<Placement>& placements, const Positions& positions) {
        for (const Package& package : packages_) {
            for (const std::string& entry_point : package.entry_points) {
                const std::string name(trim(head(entry_point, entry_point.find('='))));
                const std::string path = fmt::format("{}/{}{}", layout::scripts, name, program_suffix);
                const auto position = positions.find(comparable_path(path));
                const Package* owner = entry_points_.contains(name)  ? entry_points_[name].first
                                       : position != positions.end() ? placements[position->second].package
                                                                     : &package;
                note_overwrite(*std::min(owner, &package), *std::max(owner, &package), path);
                if (owner <= &package) {
                    entry_points_[name] = {&package, entry_point};
                }
            }
        }
    }

    std::vector<std::vector<Placement>> plan_batches() {
        std::vector<Placement> placements;
        Positions positions;
        for (const Package& package : packages_) {
            for (const PackageFile& file : package.files) {
                const std::string destination = destination_of(package, file.destination);
                if (file.kind == PackageFile::Kind::folder) {
                    real_folder(destination);
                    continue;
                }
                const std::string& folder = real_folder(std::string(folder_of(destination)));
                Placement placement{&package, &file, confined_path(file_name_of(destination), folder).value_or("")};
                const auto [position, is_new] =
                    positions.emplace(comparable_path(placement.destination), placements.size());
                if (!is_new) {
                    check_overwrite(placements[position->second], placement);
                }
                (is_new ? placements.emplace_back() : placements[position->second]) = std::move(placement);
            }
        }
        check_for_files_where_folders_are(placements, positions);
        plan_entry_points(placements, positions);
        // Neighbours stay together, because threads in one folder wait for each other. Rewrites are slow, so
        // they stand alone and go first.
        constexpr std::size_t batch_size = 256;
        std::vector<std::vector<Placement>> batches;
        std::vector<std::vector<Placement>> plain(1);
        for (Placement& placement : placements) {
            auto& batch = placement.file->is_binary && needs_relocation(*placement.file) ? batches.emplace_back()
                          : plain.back().size() < batch_size                             ? plain.back()
                                                                                         : plain.emplace_back();
            batch.push_back(std::move(placement));
        }
        std::ranges::move(plain, std::back_inserter(batches));
        return batches;
    }

    static std::string link_target(const Path& link) {
        std::string target = link_target_of(link);
        if (target.empty()) {
            throw Error("cannot read " + link.string(), "it is not the link that it should be");
        }
        return target;
    }

    void place(const Placement& placement) const {
        const PackageFile& file = *placement.file;
        const Path source = placement.package->folder / file.path;
        const Path destination = prefix_ / placement.destination;
        const bool is_own_copy = file.must_be_copied || has(own_copies_, placement.package->name());
        // Its pre-link script may have made it.
        if (has(own_copies_, placement.package->name())) {
            remove_entry(destination);
        }
        if (file.kind == PackageFile::Kind::link) {
            make_symbolic_link(link_target(source), destination);
        } else if (file.is_python_script) {
            write_new_file(destination, with_interpreter(read_file(source), python_), mode_executable);
        } else if (!needs_relocation(file) && !is_own_copy) {
            sharer_.share(source, destination);
        } else {
            const File original = File::open(source);
            const unsigned mode = (original.is_executable() ? mode_executable : mode_read_only) |
                                  (has(own_copies_, placement.package->name()) ? 0200 : 0);
            File copy = File::create(destination, mode);
            if (needs_relocation(file)) {
                relocate(original, file, prefix_.string(), copy);
            } else {
                original.read_blocks(
                    [&](std::uint64_t offset, std::string_view bytes) { copy.write_at(offset, bytes); });
            }
            copy.close();
        }
    }

    void record(const Package& package) const {
        if (package.kind != Package::Kind::conda) {
            return;
        }
        Strings installed;
        for (const PackageFile& file : package.files) {
            installed.push_back(destination_of(package, file.destination));
        }
        for (const std::string& entry_point : package.entry_points) {
            for (const auto& [name, content] :
                 script_files(std::string(trim(head(entry_point, entry_point.find('=')))), "")) {
                installed.push_back(fmt::format("{}/{}", layout::scripts, name));
            }
        }
        write_package_record(package, installed, prefix_);
    }

    void write_generated(const std::string& folder, const std::string& name, std::string_view text, unsigned mode) {
        const Path path = prefix_ / real_folder(folder) / name;
        generated_.insert(confined_path(name, real_folder(folder)).value_or(""));
        remove_entry(path);
        write_new_file(path, text, mode);
    }

    // The shell script that Python installs as python3-config fails in a path with a space; its twin does not.
    void replace_python_config() {
        const Package* python =
            !on_windows && contains(prefix_.string(), " ") ? find_package(packages_, "python") : nullptr;
        for (std::size_t i = 0; python != nullptr && i < python->files.size(); ++i) {
            if (const std::string& path = python->files[i].path; path.ends_with("/python-config.py")) {
                write_generated("bin", std::string(file_name_of(python_)) + "-config", read_file(prefix_ / path),
                                mode_executable);
            }
        }
    }

    void write_generated_files() {
        for (const auto& [command, source] : entry_points_) {
            within(*source.first, [&, &entry_point = source.second] {
                const auto [name, text] = entry_point_script(entry_point, python_);
                for (const auto& [file, content] : script_files(name, text)) {
                    write_generated(std::string(layout::scripts), file, content, mode_executable);
                }
            });
        }
        replace_python_config();
        write_generated("conda-meta", "history", "", mode_read_only);
        // These two tell conda (CEP 22) and pip (PEP 668) to leave the shared environment alone.
        write_generated("conda-meta", "frozen", "", mode_read_only);
        if (!python_.empty()) {
            write_generated(std::string(folder_of(site_packages_)), "EXTERNALLY-MANAGED", managed_notice,
                            mode_read_only);
            write_generated(site_packages_, "envrun-layer.pth", layer_hook, mode_read_only);
        }
    }

    const std::vector<Package>& packages_;
    const Path& prefix_;
    const Strings& own_copies_;
    const FileSharer& sharer_;
    std::set<std::string> generated_;
    // One file for each pair of packages.
    std::map<std::string, std::string> overwritten_;
    // By the command's name.
    std::map<std::string, std::pair<const Package*, std::string>> entry_points_;
    std::string python_;
    std::string site_packages_;
    std::unordered_map<std::string, Path> links_;
    std::unordered_map<std::string, std::string> real_folders_{{"", ""}};
};

} // namespace

std::vector<InstalledFile> install_packages(const std::vector<Package>& packages, const Path& prefix,
                                            const Strings& own_copies, const FileSharer& sharer, Reporter& reporter) {
    Installation installation(packages, prefix, own_copies, sharer);
    std::vector<InstalledFile> installed = installation.run();
    installation.mention_overwritten(reporter);
    return installed;
}

} // namespace envrun
