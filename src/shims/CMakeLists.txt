# What runs inside a job.

if(WIN32)
  configure_file(windows/envrun_hook.py ${PROJECT_BINARY_DIR}/libexec/envrun/envrun_hook.py COPYONLY)
  install(FILES windows/envrun_hook.py DESTINATION libexec/envrun)
  return()
endif()

add_library(guard MODULE
  guard/audit.cpp guard/elf.cpp guard/exemptions.cpp guard/pins.cpp
  guard/runtime.cpp guard/system.cpp guard/tokens.cpp guard/trace.cpp guard/verdict.cpp)
# Optimised in every build type, because only then does std::string_view need nothing from libstdc++.
set(no_runtime -O2 -fno-builtin -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
  -fno-sanitize=all -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
target_compile_options(guard PRIVATE ${no_runtime} -fvisibility=hidden -fno-asynchronous-unwind-tables)
target_link_options(guard PRIVATE -nostdlib -fno-sanitize=all
  -Wl,-z,defs,-z,now,-z,noseparate-code,-z,norelro,-Bsymbolic,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/guard/exports.map)
envrun_install(guard libexec/envrun envrun-guard.so)

add_library(probe_library SHARED guard/probe_library.cpp)
target_compile_options(probe_library PRIVATE ${no_runtime})
target_link_options(probe_library PRIVATE -nostdlib -fno-sanitize=all)
envrun_install(probe_library libexec/envrun loader-probe.so)

add_executable(probe guard/probe.cpp)
target_compile_options(probe PRIVATE ${no_runtime} -fplt)
target_link_options(probe PRIVATE -nostdlib -fno-sanitize=all -Wl,-e,probe_main,-z,lazy)
target_link_libraries(probe PRIVATE probe_library c)
set_target_properties(probe PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
envrun_install(probe libexec/envrun loader-probe)

add_library(shim_arguments STATIC tools/arguments.cpp)
add_executable(shim tools/build_folder.cpp tools/main.cpp)
target_link_libraries(shim PRIVATE shim_arguments -static -s)
envrun_install(shim libexec/envrun shim)
