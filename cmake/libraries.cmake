# Defines front_libraries, engine_libraries and test_libraries from what is installed.

find_package(PkgConfig REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
find_package(simdjson REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
pkg_check_modules(libsolv REQUIRED IMPORTED_TARGET libsolv)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip>=1.7)
find_library(YAML_CPP_STATIC NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)

add_library(front_libraries INTERFACE)
target_include_directories(front_libraries SYSTEM INTERFACE ${XXHASH_HEADERS})
target_link_libraries(front_libraries INTERFACE fmt::fmt-header-only ${YAML_CPP_STATIC})

add_library(engine_libraries INTERFACE)
target_link_libraries(engine_libraries INTERFACE BZip2::BZip2 CLI11::CLI11 CURL::libcurl OpenSSL::Crypto LibArchive::LibArchive
  simdjson::simdjson nlohmann_json::nlohmann_json PkgConfig::libsolv PkgConfig::libzip tomlplusplus::tomlplusplus ZLIB::ZLIB)

if(ENVRUN_TESTS)
  find_package(doctest REQUIRED)
  add_library(test_libraries ALIAS doctest::doctest)
endif()
