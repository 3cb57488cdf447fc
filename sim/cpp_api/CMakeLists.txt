file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tilesim_cpp STATIC ${sources})
tilesim_configure(tilesim_cpp)
# The register map lies beside the hardware that it describes. Both folders are public headers.
target_include_directories(tilesim_cpp PUBLIC include ${PROJECT_SOURCE_DIR}/models/include)
target_link_libraries(tilesim_cpp PUBLIC tilesim_systemc PRIVATE tilesim_sim)
