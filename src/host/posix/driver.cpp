#include "host/driver.hpp"

#include "host/posix/loader_cache.hpp"
#include "host/search_order.hpp"
#include "support/records.hpp"

#include <unistd.h>

namespace envrun {
namespace {

constexpr std::string_view searched_folders = "/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib";
// WSL, container runtimes and NixOS.
constexpr std::string_view hidden_folders = "/usr/lib/wsl/lib:/usr/local/nvidia/lib64:/run/opengl-driver/lib";
constexpr const char* kernel_module_folder = "/proc/driver/nvidia";

// The loader passes over a 32-bit library.
bool is_driver(const std::string& file) {
    if (contains(file, "/stubs") || access(file.c_str(), R_OK) != 0) {
        return false;
    }
    std::string start(5, '\0');
    return head(start, File::open(file).read_at(0, start)) != "\177ELF\1";
}

std::string first_driver(const Strings& places, std::string_view suffix) {
    for (const std::string& place : places) {
        if (std::string file = place + std::string(suffix); is_driver(file)) {
            return absolute_path(file).string();
        }
    }
    return {};
}

} // namespace

Driver find_driver(const Variables& variables) {
    constexpr std::string_view in_folder = "/libcuda.so.1";
    std::string file = first_driver(library_path_folders(variables), in_folder);
    if (file.empty()) {
        file =
            first_driver(files_in_loader_cache([](std::string_view name) { return name == driver_library_name; }), "");
    }
    if (file.empty()) {
        file = first_driver(split(searched_folders, ':'), in_folder);
    }
    if (!file.empty()) {
        return {file, ""};
    }
    file = first_driver(split(hidden_folders, ':'), in_folder);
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
