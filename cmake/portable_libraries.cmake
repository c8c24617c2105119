# As libraries.cmake, with static libraries alone: Debian's, and those that tools/portable-libraries has built.

set(simdjson ${ENVRUN_PORTABLE_LIBRARIES}/sources/simdjson)

add_library(front_libraries INTERFACE)
target_compile_definitions(front_libraries INTERFACE FMT_HEADER_ONLY)
target_link_libraries(front_libraries INTERFACE -l:libyaml-cpp.a)

add_library(engine_libraries STATIC ${simdjson}/src/simdjson.cpp)
target_include_directories(engine_libraries SYSTEM PUBLIC ${simdjson}/include PRIVATE ${simdjson}/src)
target_compile_options(engine_libraries PRIVATE -w)
foreach(name curl archive solv zip)
  target_link_libraries(engine_libraries PUBLIC ${ENVRUN_PORTABLE_LIBRARIES}/lib/lib${name}.a)
endforeach()
target_link_libraries(engine_libraries PUBLIC -l:libssl.a -l:libcrypto.a -l:libzstd.a -l:liblzma.a -l:libbz2.a -l:libz.a)

add_library(test_libraries INTERFACE)
