tilesim_library(tilesim_sim)
tilesim_precompile(tilesim_sim isa/program/builder.h)
target_link_libraries(tilesim_sim
  PUBLIC tilesim_isa tilesim_models tilesim_compiler
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::LIBZIP PkgConfig::XXHASH
          ${TILESIM_LIBCSV})
include(page/assets.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.cpp$")
add_library(tilesim_commands OBJECT ${cli_sources})
tilesim_configure(tilesim_commands)
target_compile_definitions(tilesim_commands PUBLIC TILESIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilesim_commands PUBLIC tilesim_sim Boost::program_options spdlog::spdlog)

add_executable(tilesim cli/main.cpp)
tilesim_configure(tilesim)
target_link_libraries(tilesim PRIVATE tilesim_commands)

file(GLOB manual_sources CONFIGURE_DEPENDS cli/manuals/*.cpp)
add_executable(tilesim_manuals EXCLUDE_FROM_ALL ${manual_sources})
tilesim_configure(tilesim_manuals)
target_link_libraries(tilesim_manuals PRIVATE tilesim_commands)

if(TILESIM_BUILD_PYTHON)
  add_subdirectory(python)
endif()

add_subdirectory(c_api)
add_subdirectory(cpp_api)
include(${PROJECT_SOURCE_DIR}/cmake/extensions.cmake)
