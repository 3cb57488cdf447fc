file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tilesim_c STATIC ${sources})
tilesim_configure(tilesim_c)
target_include_directories(tilesim_c INTERFACE include)
target_link_libraries(tilesim_c PRIVATE tilesim_sim)

# For C programs that are built without CMake. A C compiler leaves out the C++ library.
set(libraries "")
foreach(target tilesim_c tilesim_sim tilesim_compiler tilesim_models tilesim_isa)
  string(APPEND libraries "\"$<TARGET_FILE:${target}>\" ")
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tilesim.pc CONTENT
"Name: tilesim
Description: ${PROJECT_DESCRIPTION}
Version: ${PROJECT_VERSION}
Requires: systemc fmt libhwy tomlplusplus
Cflags: \"-I${CMAKE_CURRENT_SOURCE_DIR}/include\"
Libs: ${libraries}-lstdc++ -lm -pthread
")
