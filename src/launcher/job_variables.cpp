#include "launcher/job_variables.hpp"

#include "launcher/architectures.hpp"
#include "launcher/original_state.hpp"
#include "launcher/platform_rules.hpp"
#include "launcher/search_paths.hpp"
#include "shims/layout.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// Colon-separated names of the variables by which build systems choose.
constexpr std::string_view toolkit_root_names =
    "CUDA_HOME:CUDA_PATH:CUDA_ROOT:CUDAToolkit_ROOT:CUDA_TOOLKIT_ROOT_DIR:CUDA_TOOLKIT_ROOT";
constexpr std::string_view other_toolkit_choices =
    "CUDACXX:NVCC:nvcc_path:CUDA_NVCC_EXECUTABLE:CMAKE_CUDA_COMPILER:CUDA_DIR:CUDA_BIN_PATH:CUDA_INC_PATH:"
    "CUDA_LIB_PATH:CUDA_INSTALL_PATH:CUDA_TOOLKIT_PATH:CUDATOOLKIT_HOME:CUDAROOT";
constexpr std::string_view cudnn_root_names = "CUDNN_HOME:CUDNN_PATH:CUDNN_ROOT";
constexpr std::string_view other_cudnn_choices =
    "CUDNN_DIR:CUDNN_ROOT_DIR:CUDNN_INSTALL_PATH:CUDNN_INCLUDE_DIR:CUDNN_INCLUDE_PATH:CUDNN_LIBRARY:CUDNN_LIB_DIR:"
    "CUDNN_LIBRARY_PATH";
constexpr std::string_view other_compiler_choices =
    "CPP:GCC:GXX:cc_path:AR:AS:LD:NM:RANLIB:STRIP:GCC_EXEC_PREFIX:COMPILER_PATH:CONDA_BUILD_SYSROOT";
constexpr std::string_view other_python_choices =
    "PYTHONHOME:PYTHONEXECUTABLE:VIRTUAL_ENV:VIRTUAL_ENV_PROMPT:CONDA_DEFAULT_ENV:CONDA_PROMPT_MODIFIER:PYENV_VERSION:"
    "_CONDA_PYTHON_SYSCONFIGDATA_NAME:_PYTHON_SYSCONFIGDATA_NAME:python_config_path";

constexpr std::pair<const char*, const char*> jit_caches[] = {
    {"TORCH_EXTENSIONS_DIR", "torch"}, {"TORCHINDUCTOR_CACHE_DIR", "inductor"},
    {"TRITON_CACHE_DIR", "triton"},    {"CUPY_CACHE_DIR", "cupy"},
    {"NUMBA_CACHE_DIR", "numba"},      {"CUDA_CACHE_PATH", "driver"}};

void set_each(Variables& variables, std::string_view names, const std::string& value) {
    while (!names.empty()) {
        variables[std::string(take_field(names, ':'))] = value;
    }
}

void unset_each(Variables& variables, std::string_view names) {
    while (!names.empty()) {
        if (const auto found = variables.find(take_field(names, ':')); found != variables.end()) {
            variables.erase(found);
        }
    }
}

// Conda's activation of nvcc leaves its host compiler in these.
void drop_host_compiler_flag(Variables& variables) {
    for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
        const Strings flags = words(lookup(variables, name));
        Strings kept;
        for (std::size_t i = 0; i < flags.size(); ++i) {
            if (matches_any_glob(flags[i], "-ccbin:--compiler-bindir")) {
                ++i;
            } else if (!matches_any_glob(flags[i], "-ccbin=*:--compiler-bindir=*")) {
                kept.push_back(flags[i]);
            }
        }
        if (kept.size() != flags.size()) {
            variables[name] = join(kept, " ");
        }
    }
}

void apply_activation(Variables& variables, const Activation& activation) {
    for (std::string_view value : activation.set_variables) {
        const std::string name(take_field(value, '='));
        variables[name] = value;
    }
    for (std::string_view form : activation.extended_variables) {
        if (const auto variable = variables.find(take_field(form, '='));
            variable != variables.end() && variable->second.empty()) {
            variables.erase(variable);
        } else if (variable != variables.end()) {
            variable->second = replace_all(form, Activation::inherited_value, variable->second);
        }
    }
    for (std::string_view value : activation.default_variables) {
        const std::string name(take_field(value, '='));
        variables.emplace(name, value);
    }
    for (std::string_view value : activation.prepended_variables) {
        const std::string name(take_field(value, '='));
        const std::string rest(lookup(variables, name));
        variables[name] = std::string(value).append(rest.empty() ? "" : list_separator).append(rest);
    }
}

void choose_pinned_tools(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    if (!environment.cuda.empty()) {
        unset_each(variables, other_toolkit_choices);
        set_each(variables, toolkit_root_names, environment.path(layout::toolkit));
    }
    if (environment.has_nvcc()) {
        variables["CUDACXX"] = environment.path(layout::nvcc_shim);
    }
    if (!environment.cudnn.empty()) {
        unset_each(variables, other_cudnn_choices);
        set_each(variables, cudnn_root_names, environment.path(layout::toolkit));
    }
    if (!facts.compiler.empty()) {
        unset_each(variables, other_compiler_choices);
        set_each(variables, "CUDAHOSTCXX:NVCC_CCBIN:cc_path", facts.compiler);
        drop_host_compiler_flag(variables);
    }
    choose_platform_tools(variables, environment, facts);
    if (!environment.python.empty()) {
        unset_each(variables, other_python_choices);
        variables["CONDA_PREFIX"] = environment.path(layout::prefix);
        variables["PYTHONNOUSERSITE"] = "1";
        // The shipped bytecode is void, because the sources are dated anew, and the environment is shared.
        variables.emplace("PYTHONPYCACHEPREFIX", facts.bytecode_folder);
    }
    unset_each(variables, layout::layer_variable);
    if (!facts.layer_folder.empty()) {
        set_each(variables, fmt::format("VIRTUAL_ENV:{}", layout::layer_variable), facts.layer_folder);
        // Jupyter looks under sys.prefix, which is now the layer.
        variables.emplace("JUPYTER_PATH", environment.path("prefix/share/jupyter"));
        variables.emplace("JUPYTER_CONFIG_PATH", environment.path("prefix/etc/jupyter"));
    }
}

// What one lock compiled must not be loaded under another. A folder that the user chose gets a subfolder.
void separate_jit_caches(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    const std::string_view folder = file_name_of(environment.root);
    const std::string key(head(folder, folder.find('-')));
    for (const auto& [name, subfolder] : jit_caches) {
        const std::string chosen(lookup(variables, name));
        variables[name] = native_path(chosen.empty() ? fmt::format("{}/{}/{}", facts.jit_folder, key, subfolder)
                                                     : fmt::format("{}/{}", chosen, key));
    }
    // Jittor's. Its JITTOR_HOME would be saved in the user's settings, and outlive the job.
    variables["cache_name"] = fmt::format("{}{}", lookup(variables, "cache_name"), key);
}

void inform_frameworks(Variables& variables, const Environment& environment, const LaunchFacts& facts) {
    if (environment.has_nvcc()) {
        variables["nvcc_path"] = environment.path(layout::nvcc_shim);
    }

    if (!facts.driver_link_folder.empty()) {
        variables.emplace("TRITON_LIBCUDA_PATH", facts.driver_link_folder);
    }
    if (environment.has_libdevice()) {
        Strings flags = words(lookup(variables, "XLA_FLAGS"));
        std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("--xla_gpu_cuda_data_dir"); });
        flags.push_back(fmt::format("--xla_gpu_cuda_data_dir={0}{1}{0}", contains(environment.root, " ") ? "\"" : "",
                                    Path(environment.path(layout::toolkit)).generic_string()));
        variables["XLA_FLAGS"] = join(flags, " ");
    }
    if (environment.has_toolkit() || !environment.python.empty()) {
        separate_jit_caches(variables, environment, facts);
    }
}

void choose_architectures(Variables& variables, const Plan& plan, const LaunchFacts& facts) {
    const bool is_named = !plan.job.cuda_archs.empty();
    for (const auto& [name, value] : architecture_variables(
             is_named ? plan.job.cuda_archs : default_architectures(facts.gpus, plan.environment.nvcc_archs))) {
        if (is_named || lookup(variables, name).empty()) {
            variables[name] = value;
        }
    }
}

// One manifest serves both platforms, so on Windows its colons separate entries too, but for a drive's.
std::string with_list_separators(std::string_view written) {
    std::string text(written);
    std::size_t entry = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (tail(text, at).starts_with("${")) {
            at = std::min(text.find('}', at), text.size());
        } else if (text[at] == ';' || (text[at] == ':' && !(at == entry + 1 && is_absolute_path(tail(text, entry))))) {
            text[at] = ';';
            entry = at + 1;
        }
    }
    return text;
}

void apply_manifest_env(Variables& variables, const JobOptions& job, const LaunchFacts& facts) {
    for (std::string_view text : job.env) {
        const std::string name(take_field(text, '='));
        const bool is_list = matches_any_file_glob(name, "*PATH");
        const bool extends_nothing = lookup(variables, name).empty() && contains(text, "${" + name + "}");
        const auto value_for = [&](const std::string& wanted) -> std::optional<std::string> {
            if (wanted == "PROJECT") {
                return facts.project_folder;
            }
            return variables.contains(wanted) || wanted == name ? std::optional<std::string>(lookup(variables, wanted))
                                                                : std::nullopt;
        };
        try {
            const std::string value = expand_references(
                on_windows && is_list && !contains(text, "://") ? with_list_separators(text) : text, value_for);
            // An empty entry in a search path would mean the current folder.
            variables[name] =
                extends_nothing && is_list
                    ? join(words(value, name == "LD_LIBRARY_PATH" ? ":;" : list_separator), list_separator)
                    : value;
        } catch (const Error& error) {
            throw error.within("cannot set " + name + " from the manifest's `env`");
        }
    }
}

void keep_host_values(Variables& variables, const JobOptions& job, const Variables& inherited) {
    for (const std::string& name : job.kept_variables) {
        variables.erase(name);
        if (const auto found = inherited.find(name); found != inherited.end()) {
            variables.insert(*found);
        }
    }
}

} // namespace

Variables job_variables(const Plan& plan, const LaunchFacts& facts, const Variables& inherited) {
    const Environment& environment = plan.environment;
    Variables variables = inherited;
    const auto done = [&](std::string_view reason) {
        if (facts.after_step) {
            facts.after_step(reason, variables);
        }
    };
    variables.emplace("PATH", on_windows ? R"(C:\Windows\System32)" : "/usr/local/bin:/usr/bin:/bin");
    remove_rivals(variables, environment, facts);
    done("they belong to a rival of something that is pinned");
    apply_activation(variables, facts.compiler_activation);
    done("the chosen MSVC's developer prompt sets them");
    apply_activation(variables, environment);
    done("the packages and bundles ask for them");
    choose_pinned_tools(variables, environment, facts);
    done("builds choose a toolkit, compiler or Python by them");
    inform_frameworks(variables, environment, facts);
    done("frameworks must find the pins, and keep what they compile apart for each lock");
    choose_architectures(variables, plan, facts);
    done(plan.job.cuda_archs.empty() ? "builds are for this machine's GPUs, or with none for all"
                                     : "the manifest has `cuda-archs`");
    variables["ENVRUN_PROJECT"] = facts.project_folder;
    variables["ENVRUN_PREFIX"] = environment.path(layout::prefix);
    done("they tell the job where it is");
    put_pins_first(variables, environment, facts);
    done("the pins come first in each search path");
    if (!plan.job.env.empty()) {
        keep_host_values(variables, plan.job, inherited);
        apply_manifest_env(variables, plan.job, facts);
        put_pins_first(variables, environment, facts);
        done("the manifest has `env`");
    }
    add_guard(variables, environment, facts);
    if (facts.uses_guard) {
        // Always set, so that an inherited value allows nothing.
        variables[std::string(layout::host_libraries_variable)] = join(plan.job.host_libraries, ":");
    }
    done("the guard enforces the pins inside the job");
    keep_host_values(variables, plan.job, inherited);
    done("the manifest has `host.keep`");
    record_original_state(variables, inherited);
    return variables;
}

} // namespace envrun
