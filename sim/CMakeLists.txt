tilesim_group(sim/io      USES compiler/import LINKS PkgConfig::LIBZIP ${TILESIM_LIBCSV} pugixml::pugixml)
tilesim_group(sim/observe USES models/interfaces isa/assembly)
target_link_libraries(tilesim_sim_observe PUBLIC nlohmann_json::nlohmann_json)
tilesim_group(sim/runtime SYSTEMC USES sim/io sim/observe models/top models/ethosu compiler)
tilesim_group(sim/verify  USES sim/runtime LINKS pugixml::pugixml)
tilesim_group(sim/explore USES sim/verify LINKS PkgConfig::XXHASH)

# The shared libraries take whole batches, and must not get the file readers with what they need.
set_source_files_properties(io/batch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
get_target_property(sources tilesim_sim_runtime SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP files)
list(FILTER sources INCLUDE REGEX "/(batch_workers|driver|options|processes|runner|session|simulat[a-z_]*).cpp$")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP runs)
set_target_properties(tilesim_sim_runtime PROPERTIES UNITY_BUILD_MODE GROUP)

tilesim_operator_list(tilesim_sim_verify op_references sim/verify/reference "void evaluate_")
include(observe/html/assets.cmake)
add_subdirectory(frontends)
