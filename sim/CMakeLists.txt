tilesim_library(tilesim_sim)
tilesim_precompile(tilesim_sim isa/program/builder.h)
target_link_libraries(tilesim_sim
  PUBLIC tilesim_isa tilesim_models tilesim_compiler
  PRIVATE nlohmann_json::nlohmann_json)
include(page/assets.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tilesim ${cli_sources})
tilesim_configure(tilesim)
target_compile_definitions(tilesim PRIVATE TILESIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilesim PRIVATE tilesim_sim Boost::program_options spdlog::spdlog)

add_subdirectory(c_api)
add_subdirectory(cpp_api)
include(${PROJECT_SOURCE_DIR}/cmake/extensions.cmake)
