cmake_minimum_required(VERSION 3.22)
project(tilesim_c_example LANGUAGES C)

if(NOT TARGET tilesim::c)
  find_package(tilesim REQUIRED COMPONENTS c)
endif()

add_executable(tilesim_c_example strided.c)
set_target_properties(tilesim_c_example PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(tilesim_c_example PRIVATE
  -Wall -Wextra -Wpedantic $<$<BOOL:${TILESIM_WERROR}>:-Werror>)
target_link_libraries(tilesim_c_example PRIVATE tilesim::c)
