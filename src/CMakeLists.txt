include_directories(.)

# Places a target in the build folder as it will be installed, so that envrun runs from either.
function(envrun_install target folder name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} RUNTIME DESTINATION ${folder} LIBRARY DESTINATION ${folder})
endfunction()

# What runs inside a job.

add_library(guard MODULE
  shims/guard/audit.cpp shims/guard/elf.cpp shims/guard/exemptions.cpp shims/guard/pins.cpp
  shims/guard/runtime.cpp shims/guard/system.cpp shims/guard/verdict.cpp)
# Optimised in every build type, because only then does std::string_view need nothing from libstdc++.
set(no_runtime -O2 -fno-builtin -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
  -fno-sanitize=all -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
target_compile_options(guard PRIVATE ${no_runtime} -fvisibility=hidden -fno-asynchronous-unwind-tables)
target_link_options(guard PRIVATE -nostdlib -fno-sanitize=all
  -Wl,-z,defs,-z,now,-z,noseparate-code,-z,norelro,-Bsymbolic,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/shims/guard/exports.map)
envrun_install(guard libexec/envrun envrun-guard.so)

add_library(probe_library SHARED shims/guard/probe_library.cpp)
target_compile_options(probe_library PRIVATE ${no_runtime})
target_link_options(probe_library PRIVATE -nostdlib -fno-sanitize=all)
envrun_install(probe_library libexec/envrun loader-probe.so)

add_executable(probe shims/guard/probe.cpp)
target_compile_options(probe PRIVATE ${no_runtime} -fplt)
target_link_options(probe PRIVATE -nostdlib -fno-sanitize=all -Wl,-e,probe_main,-z,lazy)
target_link_libraries(probe PRIVATE probe_library c)
set_target_properties(probe PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
envrun_install(probe libexec/envrun loader-probe)

add_library(shim_arguments STATIC shims/tools/arguments.cpp)
add_executable(shim shims/tools/build_folder.cpp shims/tools/main.cpp)
target_link_libraries(shim PRIVATE shim_arguments -static -s)
envrun_install(shim libexec/envrun shim)

# What a warm launch needs. It links statically.

add_library(launching STATIC
  support/files.cpp support/parallel.cpp support/records.cpp support/relative_path.cpp support/text.cpp support/text_lines.cpp
  support/posix/cores.cpp support/posix/files.cpp support/posix/interrupt.cpp support/posix/process.cpp
  manifests/job_options.cpp manifests/requirements.cpp manifests/version.cpp manifests/yaml.cpp
  host/cache.cpp host/helpers.cpp host/local_files.cpp host/settings.cpp
  host/posix/driver.cpp host/posix/installations.cpp host/posix/loader.cpp
  launcher/architectures.cpp launcher/environment.cpp launcher/job_variables.cpp launcher/launch.cpp
  launcher/layer.cpp
  launcher/original_state.cpp launcher/plan.cpp launcher/project.cpp launcher/search_paths.cpp
  cli/console.cpp cli/context.cpp cli/invocation.cpp)
target_include_directories(launching PUBLIC .)
target_compile_definitions(launching PUBLIC ENVRUN_VERSION="${PROJECT_VERSION}")
target_link_libraries(launching PUBLIC fmt::fmt-header-only ${YAML_CPP_STATIC} Threads::Threads)
target_precompile_headers(launching PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional>
  <span> <unordered_map> <fmt/format.h>)

add_executable(envrun cli/front_main.cpp)
target_link_libraries(envrun PRIVATE launching -static)
envrun_install(envrun bin envrun)

add_executable(query_gpus host/posix/query_gpus.cpp)
target_link_libraries(query_gpus PRIVATE ${CMAKE_DL_LIBS})
envrun_install(query_gpus libexec/envrun query-gpus)

# The rest.

add_library(preparing STATIC
  support/json_reading.cpp support/json_writing.cpp
  manifests/compatibility.cpp manifests/lock.cpp manifests/manifest.cpp manifests/manifest_parser.cpp
  manifests/frameworks.cpp manifests/match_spec.cpp manifests/version_range.cpp
  manifests/keys/job.cpp manifests/keys/machines.cpp manifests/keys/mistakes.cpp manifests/keys/packages.cpp
  manifests/keys/pins.cpp
  fetch/address.cpp fetch/archive.cpp fetch/bundles.cpp fetch/sha256.cpp fetch/spool_queue.cpp
  fetch/document.cpp fetch/local_content.cpp fetch/transfers.cpp fetch/tree_writer.cpp
  assemble/environments.cpp assemble/package.cpp assemble/prefix.cpp assemble/recipe.cpp assemble/relocation.cpp
  assemble/scripts.cpp assemble/shims.cpp assemble/toolkit.cpp
  assemble/archive_package.cpp assemble/gpu_releases.cpp assemble/layer.cpp assemble/wheel.cpp
  resolve/locking.cpp resolve/conda/catalogue.cpp resolve/conda/channels.cpp resolve/conda/goal.cpp
  resolve/conda/graph.cpp resolve/conda/index.cpp resolve/conda/index_download.cpp resolve/conda/sat.cpp
  resolve/conda/solver.cpp resolve/conda/source.cpp resolve/gpu_sources.cpp resolve/provisioner.cpp
  resolve/nvidia/installers.cpp resolve/nvidia/source.cpp
  resolve/pip/building.cpp resolve/pip/local_projects.cpp resolve/pip/pylock.cpp resolve/pip/source.cpp
  resolve/pip/uv.cpp
  cli/fetch_command.cpp cli/info_command.cpp cli/lock_command.cpp cli/workspace.cpp)
target_link_libraries(preparing PUBLIC launching PRIVATE CURL::libcurl OpenSSL::Crypto LibArchive::LibArchive
  simdjson::simdjson nlohmann_json::nlohmann_json PkgConfig::libsolv tomlplusplus::tomlplusplus)
target_precompile_headers(preparing REUSE_FROM launching)

add_executable(engine cli/engine_main.cpp)
target_link_libraries(engine PRIVATE preparing CLI11::CLI11)
# DT_RPATH outranks LD_LIBRARY_PATH: a conda lib folder there must not give the engine its libcurl.
get_filename_component(library_folder "${LibArchive_LIBRARY}" DIRECTORY)
target_link_options(engine PRIVATE -Wl,--disable-new-dtags,-rpath,${library_folder})
envrun_install(engine libexec/envrun engine)
