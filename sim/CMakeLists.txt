tilesim_group(sim/io      USES compiler/import LINKS PkgConfig::LIBZIP ${TILESIM_LIBCSV})
tilesim_group(sim/observe USES models/interfaces isa/assembly)
target_link_libraries(tilesim_sim_observe PUBLIC nlohmann_json::nlohmann_json)
tilesim_group(sim/runtime SYSTEMC USES sim/io sim/observe models/top compiler)
tilesim_group(sim/verify  USES sim/runtime LINKS pugixml::pugixml)
tilesim_group(sim/explore USES sim/runtime LINKS PkgConfig::XXHASH)

include(observe/html/assets.cmake)
add_subdirectory(frontends)
