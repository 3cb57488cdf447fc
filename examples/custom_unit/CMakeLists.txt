cmake_minimum_required(VERSION 3.22)
project(tilesim_custom_unit_example LANGUAGES CXX)

# A unit sees tilesim's insides, which the installed package does not hold. So this builds tilesim
# from its sources.
if(NOT TARGET tilesim::models)
  set(TILESIM_SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/../.. CACHE PATH "A checkout of tilesim")
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  add_subdirectory(${TILESIM_SOURCES} tilesim EXCLUDE_FROM_ALL)
endif()

add_executable(custom_unit main.cpp)
target_link_libraries(custom_unit PRIVATE tilesim::models)

# The kernel's 240 elements take 240 cycles here, and 16 on the standard lanes.
enable_testing()
add_test(NAME CustomUnitExample.GivesTheSameBytesInItsOwnTime
  COMMAND custom_unit ${CMAKE_CURRENT_SOURCE_DIR}/../kernels/abs.s)
set_tests_properties(CustomUnitExample.GivesTheSameBytesInItsOwnTime PROPERTIES
  PASS_REGULAR_EXPRESSION "limited by: serial unit.*122 cycles became 346, and the outputs are the same")
