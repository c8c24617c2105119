find_package(doctest REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

add_executable(unit_tests
  unit/main.cpp unit/channels_test.cpp unit/invocation_test.cpp unit/launcher_test.cpp unit/lock_test.cpp
  unit/manifest_test.cpp unit/relocation_test.cpp unit/shims_test.cpp unit/support_test.cpp unit/versions_test.cpp)
target_link_libraries(unit_tests PRIVATE preparing shim_arguments doctest::doctest)
add_test(NAME unit COMMAND unit_tests)

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(file IN LISTS end_to_end_tests)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME ${name} COMMAND ${PYTEST} -q -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "ENVRUN_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 600)
endforeach()
