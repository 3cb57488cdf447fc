cmake_minimum_required(VERSION 3.22)
project(tilesim_builder_example LANGUAGES CXX)

if(NOT TARGET tilesim::cpp)
  find_package(tilesim REQUIRED COMPONENTS cpp)
endif()

add_executable(make_abs make_abs.cpp)
target_link_libraries(make_abs PRIVATE tilesim::cpp)
