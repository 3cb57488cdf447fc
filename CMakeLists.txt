cmake_minimum_required(VERSION 3.22)
project(tilesim VERSION 0.1.0 DESCRIPTION "A cycle-approximate accelerator simulator" LANGUAGES CXX)

option(TILESIM_BUILD_TESTS "Build the tests and the benchmarks" OFF)
option(TILESIM_BUILD_PYTHON "Build the Python package" OFF)
option(TILESIM_INSTALL "Give `cmake --install` tilesim's files" ${PROJECT_IS_TOP_LEVEL})
option(TILESIM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)
# What is installed still finds a dependency that lies outside the system's folders.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(TILESIM_BUILD_TESTS)
  enable_language(C)  # before any target, since it sets the suffix of precompiled headers
endif()

include(cmake/dependencies.cmake)
# Compiling many files at a time is several times as fast, since they share their templates.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
endif()
# A batch takes up to 1.2 GiB, so a host with many cores could run out of memory.
cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR batches "1 + ${mebibytes} / 1536")
set_property(GLOBAL APPEND PROPERTY JOB_POOLS tilesim=${batches})
set(CMAKE_JOB_POOL_COMPILE tilesim)
include(cmake/targets.cmake)

add_subdirectory(isa)
add_subdirectory(models)
# Only the machine itself gains enough from the highest level to repay its longer build.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_subdirectory(compiler)
add_subdirectory(sim)
get_property(groups GLOBAL PROPERTY TILESIM_GROUPS)
file(CONFIGURE OUTPUT groups.txt CONTENT "${groups}")

include(cmake/public.cmake)
if(TILESIM_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/deb.cmake)
  endif()
endif()

if(TILESIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  set(CMAKE_UNITY_BUILD OFF)  # the examples are built as users would build them
  add_subdirectory(examples/builder)
  add_subdirectory(examples/c_api)
  add_subdirectory(examples/custom_unit)
  add_subdirectory(examples/platform)
endif()
