tilesim_library(tilesim_models)
tilesim_precompile(tilesim_models models/memory_port.h)
target_link_libraries(tilesim_models PUBLIC tilesim_isa PkgConfig::SYSTEMC)
