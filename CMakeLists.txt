cmake_minimum_required(VERSION 3.22)
project(tilesim VERSION 0.1.0 DESCRIPTION "A cycle-approximate accelerator simulator" LANGUAGES CXX)

option(TILESIM_BUILD_TESTS "Build the tests and the benchmarks" OFF)
option(TILESIM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(isa)
add_subdirectory(models)
add_subdirectory(compiler)
add_subdirectory(sim)

if(TILESIM_BUILD_TESTS)
  enable_testing()
  enable_language(C)
  add_subdirectory(examples/c_api)
  add_subdirectory(tests)
endif()
