tilesim_library(tilesim_models)
target_link_libraries(tilesim_models PUBLIC tilesim_isa PkgConfig::SYSTEMC)
