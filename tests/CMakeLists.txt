find_package(GTest CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# The command again, with two extensions. Only they and its `main` are compiled for it.
tilesim_command(tilesim_extended ${PROJECT_SOURCE_DIR}/sim/frontends/cli/main.cpp)
tilesim_link_extensions(tilesim_extended PRIVATE
  ${PROJECT_SOURCE_DIR}/examples/extension/hamming.cpp sim/frontends/cpp/probes_extension.cpp)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS support/*.cpp *_test.cpp)
add_executable(tilesim_tests ${test_sources})
tilesim_configure(tilesim_tests)
target_precompile_headers(tilesim_tests PRIVATE
  ${common_headers} <gmock/gmock.h> <nlohmann/json.hpp>)
add_dependencies(tilesim_tests tilesim tilesim_c_example tilesim_extended)
# Unoptimised, the tests build in half the time; what they test is still optimised.
target_compile_options(tilesim_tests PRIVATE -O0)
target_compile_definitions(tilesim_tests PRIVATE
  TILESIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TILESIM_COMMAND="$<TARGET_FILE:tilesim>")
set_source_files_properties(sim/frontends/c/c_runtime_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "TILESIM_BUILD_DIR=\"${PROJECT_BINARY_DIR}\";TILESIM_CC=\"${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS}\"")
set_source_files_properties(sim/frontends/cpp/extension_test.cpp PROPERTIES COMPILE_DEFINITIONS
  TILESIM_EXTENDED_COMMAND="$<TARGET_FILE:tilesim_extended>")
target_include_directories(tilesim_tests SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/compiler)
target_link_libraries(tilesim_tests PRIVATE
  tilesim_c tilesim_cpp tilesim_sim_frontends_op tilesim_sim_explore
  GTest::gmock_main flatbuffers::flatbuffers
  nlohmann_json::nlohmann_json ${onnx_namespace}onnx rapidcheck)
gtest_discover_tests(tilesim_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

# The system's own Python is the one that sees its python3-selenium.
find_program(TILESIM_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME Pages.WorkInChromium
  COMMAND ${TILESIM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/sim/observe/pages_in_browser.py $<TARGET_FILE:tilesim>)
set_tests_properties(Pages.WorkInChromium PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)

if(TILESIM_BUILD_PYTHON)
  file(GLOB_RECURSE python_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.py)
  foreach(file IN LISTS python_tests)
    add_test(NAME ${file} COMMAND Python::Interpreter -m pytest -q tests/${file}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${file} PROPERTIES TIMEOUT 600
      ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TILESIM_BUILD_DIR=${PROJECT_BINARY_DIR}")
  endforeach()
endif()

# It needs Clang, and the flags of scripts/build-sanitized.
add_executable(tilesim_fuzzer EXCLUDE_FROM_ALL
  fuzz/fuzzer.cpp support/common.cpp support/fuzz_targets.cpp support/systemc_main.cpp)
tilesim_configure(tilesim_fuzzer)
target_compile_definitions(tilesim_fuzzer PRIVATE TILESIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tilesim_fuzzer PRIVATE tilesim_sim_explore tilesim_sim_verify GTest::gmock)
target_link_options(tilesim_fuzzer PRIVATE -fsanitize=fuzzer)

add_executable(tilesim_bench bench/bench.cpp support/systemc_main.cpp)
tilesim_configure(tilesim_bench)
target_compile_definitions(tilesim_bench PRIVATE TILESIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(tilesim_bench PRIVATE tilesim_sim_runtime benchmark::benchmark)
