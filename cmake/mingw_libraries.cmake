# As libraries.cmake, from the folder that tools/windows-libraries fills.

set(ENVRUN_WINDOWS_LIBRARIES "" CACHE PATH "The folder that tools/windows-libraries has filled")
set(library ${ENVRUN_WINDOWS_LIBRARIES}/Library)
set(sources ${ENVRUN_WINDOWS_LIBRARIES}/sources)

file(GLOB yaml_sources ${sources}/yaml-cpp/src/*.cpp)
add_library(front_libraries STATIC ${yaml_sources})
set_target_properties(front_libraries PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(front_libraries SYSTEM PUBLIC ${sources}/yaml-cpp/include ${library}/include)
target_compile_definitions(front_libraries PUBLIC FMT_HEADER_ONLY YAML_CPP_STATIC_DEFINE)
target_compile_options(front_libraries PRIVATE -w)

set(dlls archive.dll libbz2.dll libcrypto-3-x64.dll libcurl.dll solv.dll zlib.dll)
list(TRANSFORM dlls PREPEND ${library}/bin/)
add_library(engine_libraries STATIC ${sources}/simdjson/src/simdjson.cpp)
target_include_directories(engine_libraries SYSTEM PUBLIC ${sources}/simdjson/include PRIVATE ${sources}/simdjson/src)
# GCC for Windows does not align the stack for AVX.
target_compile_definitions(engine_libraries PUBLIC SIMDJSON_IMPLEMENTATION_HASWELL=0 SIMDJSON_IMPLEMENTATION_ICELAKE=0
  ZIP_STATIC)
target_compile_options(engine_libraries PRIVATE -w)
target_link_libraries(engine_libraries PUBLIC ${library}/lib/libzip.a ${dlls})

add_library(test_libraries INTERFACE)

# The engine's DLLs, with those that they need, lie beside it.
set(ENVRUN_ENGINE_DLLS "")
while(dlls)
  list(POP_FRONT dlls dll)
  if(EXISTS ${dll} AND NOT dll IN_LIST ENVRUN_ENGINE_DLLS AND NOT dll MATCHES "/api-ms-[^/]*$")
    list(APPEND ENVRUN_ENGINE_DLLS ${dll})
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${dll} COMMAND sed -n "s/.*DLL Name: \\(.*\\)/\\L\\1/p" OUTPUT_VARIABLE needed)
    string(REGEX MATCHALL "[^\n]+" needed "${needed}")
    list(TRANSFORM needed PREPEND ${library}/bin/)
    list(APPEND dlls ${needed})
  endif()
endwhile()
