#include "host/driver.hpp"

#include "host/helpers.hpp"
#include "host/remembered.hpp"
#include "host/search_order.hpp"
#include "support/storage.hpp"

namespace envrun {
namespace {

// With none of the job's variables, so that CUDA_VISIBLE_DEVICES hides no GPU.
Outcome run_query(const std::string& library_path, std::chrono::seconds limit) {
    return run_captured({helper_program("query-gpus").string(), "driver", std::string(driver_library_name),
                         on_windows ? "nvml.dll" : "libnvidia-ml.so.1"},
                        {{"LD_LIBRARY_PATH", library_path}}, limit);
}

} // namespace

DriverReport::DriverReport(std::string_view answers, int exit_status) {
    const auto text = [&](std::string_view key) { return std::string(trim(value_of(answers, key))); };
    const auto number = [&](std::string_view key) { return static_cast<int>(parse_number(text(key)).value_or(0)); };
    state = exit_status == status_timed_out ? State::hung
            : exit_status != 0              ? State::crashed
            : text("init") == "-1"          ? State::absent
                                            : State::answered;
    status = number("init");
    nvml_status = number("nvml");
    version = consists_of(text("version"), "0123456789.") ? text("version") : "";
    cuda = text("cuda") == "0.0" ? "" : text("cuda");
    for (const std::string& line : words(answers, "\r\n")) {
        if (std::string_view rest = line; take_field(rest, '=') == "gpu") {
            gpus.push_back({parse_number(take_field(rest, ' ')).value_or(0),
                            parse_number(take_field(rest, ' ')).value_or(0), std::string(rest)});
        }
    }
}

Strings DriverReport::architectures() const {
    Strings numbers;
    for (const Gpu& gpu : works() ? gpus : std::vector<Gpu>{}) {
        numbers.push_back(std::to_string(gpu.architecture));
    }
    return numbers;
}

std::string driver_search_path(const Driver& driver, const Variables& variables) {
    Strings folders = library_path_folders(variables);
    folders.push_back(driver.hidden_folder);
    std::erase_if(folders, [](const std::string& folder) {
        return !folder.starts_with('/') ||
               contains(folder + "/" + real_path(Path(folder) / driver_library_name).string(), "/stubs/");
    });
    return join(folders, ":");
}

bool hides_every_gpu(const Variables& variables) {
    const auto visible = variables.find("CUDA_VISIBLE_DEVICES");
    return visible != variables.end() && has(Strings{"", "-1", "NoDevFiles"}, visible->second);
}

DriverReport ask_driver(const std::string& library_path, std::chrono::seconds limit) {
    const Outcome outcome = run_query(library_path, limit);
    return {outcome.output, outcome.status};
}

DriverReport remembered_driver_report(const Driver& driver, const Cache& cache, const Variables& variables) {
    const std::string hardware = describe_gpus();
    if (driver.library.empty() && hardware.empty()) {
        return {};
    }
    const std::string key =
        key_of({driver.library.string(), file_stamp(driver.library), hardware, file_stamp("/etc/ld.so.cache")});
    const auto report_in = [](const Records& facts) {
        return DriverReport(facts.one("answers"), static_cast<int>(parse_number(facts.one("status")).value_or(0)));
    };
    if (const std::optional<Records> sound = Records::load(cache.host_facts() / ("sound-driver-" + key))) {
        return report_in(*sound);
    }
    // Nodes that are alike share a sound answer. A failure may be one node's, or that of a job which was given no GPU.
    const std::string place = key_of({key, boot_id(), read_file_if_present("/proc/self/cgroup").value_or("")});
    const Records facts = remembered(cache, "driver-report-" + place, [&] {
        const Outcome outcome = run_query(driver_search_path(driver, variables), std::chrono::seconds(20));
        Records found;
        found.add("answers", outcome.output);
        found.add("status", std::to_string(static_cast<unsigned>(outcome.status)));
        if (!report_in(found).works()) {
            expire_soon(found);
        }
        return found;
    });
    if (report_in(facts).works()) {
        remembered(cache, "sound-driver-" + key, [&] { return Records(facts); });
    }
    return report_in(facts);
}

} // namespace envrun
