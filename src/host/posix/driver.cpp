#include "host/driver.hpp"

#include "host/posix/loader_cache.hpp"
#include "host/posix/loader_paths.hpp"
#include "host/search_order.hpp"
#include "support/records.hpp"

namespace envrun {
namespace {

// WSL, container runtimes, NixOS, and an installer that took the machine for another distribution.
constexpr std::string_view hidden_folders =
    "/usr/lib/wsl/lib:/usr/local/nvidia/lib64:/run/opengl-driver/lib:/usr/lib64";
constexpr const char* kernel_module_folder = "/proc/driver/nvidia";

std::string first_driver(const Strings& places, std::string_view suffix = "/libcuda.so.1") {
    for (const std::string& place : places) {
        if (std::string file = place + std::string(suffix);
            is_loadable(file) && !contains(file + real_path(file).string(), "/stubs/")) {
            return absolute_path(file).string();
        }
    }
    return {};
}

} // namespace

Driver find_driver(const Variables& variables) {
    std::string file = first_driver(library_path_folders(variables));
    if (!file.empty()) {
        return {file, ""};
    }
    // The loader tries only the first that its cache has.
    const Strings cached = files_in_loader_cache([](std::string_view name) { return name == driver_library_name; });
    const std::string first_cached = first_driver(cached, "");
    file = !cached.empty() && first_cached == cached.front() ? first_cached : first_driver(default_library_folders());
    if (!file.empty()) {
        return {file, ""};
    }
    file = first_cached.empty() ? first_driver(split(hidden_folders, ':')) : first_cached;
    return {file, std::string(folder_of(file))};
}

std::string driver_link_folder(const Driver& driver, const Cache& cache) {
    const Path folder = cache.host_facts() / ("driver-" + key_of({driver.library.native()}));
    if (!driver.library.empty() && !path_exists(folder) && is_writable(cache.scratch())) {
        WorkFolder work = WorkFolder::make_in(cache.scratch());
        for (const char* name : {"libcuda.so", "libcuda.so.1"}) {
            make_symbolic_link(driver.library, work.path() / name);
        }
        make_folders(cache.host_facts());
        work.publish_as(folder);
    }
    return !driver.library.empty() && path_exists(folder) ? folder.string() : "";
}

std::string kernel_module_version() {
    // "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22 ..."
    for (const std::string& word : words(read_file_if_present(Path(kernel_module_folder) / "version").value_or(""))) {
        if (consists_of(word, "0123456789.") && matches_glob(word, "???.??*")) {
            return word;
        }
    }
    return {};
}

bool has_nvidia_hardware() {
    const Path devices = "/sys/bus/pci/devices";
    return std::ranges::any_of(list_folder(devices), [&](const std::string& address) {
        const auto text = [&](const char* name) { return read_file_if_present(devices / address / name).value_or(""); };
        // NVIDIA's, and a display controller.
        return text("vendor").starts_with("0x10de") && text("class").starts_with("0x03");
    });
}

std::string describe_gpus() {
    const Path module = kernel_module_folder;
    std::string description = read_file_if_present(module / "version").value_or("");
    for (const std::string& address : list_folder(module / "gpus")) {
        description += read_file_if_present(Path("/sys/bus/pci/devices") / address / "device").value_or(address);
    }
    return description;
}

} // namespace envrun
