cmake_minimum_required(VERSION 3.22)
project(tilesim_platform_example LANGUAGES CXX)

if(NOT TARGET tilesim::cpp)
  find_package(tilesim REQUIRED COMPONENTS cpp cli)
endif()

add_executable(platform main.cpp)
target_link_libraries(platform PRIVATE tilesim::cpp)

# The platform runs a compiled model, and compares its outputs with those of `tilesim run`.
set(shapes ${CMAKE_CURRENT_SOURCE_DIR}/../shapes)
add_custom_command(
  OUTPUT shapes.tsp expected/output_0.npy
  COMMAND tilesim::cli compile ${shapes}/model.tflite -o shapes.tsp
  COMMAND tilesim::cli run shapes.tsp -i ${shapes}/input_0.npy -o expected > report.txt
  DEPENDS tilesim::cli ${shapes}/model.tflite)
add_custom_target(platform_program ALL DEPENDS shapes.tsp)

enable_testing()
add_test(NAME PlatformExample.AgreesWithTheCommandAndShowsContention
  COMMAND platform shapes.tsp ${shapes}/input_0.npy expected/output_0.npy)
