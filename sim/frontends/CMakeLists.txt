tilesim_group(sim/frontends/c   NAME tilesim_c USES sim/runtime)
tilesim_group(sim/frontends/cpp NAME tilesim_cpp SYSTEMC USES sim/runtime)
tilesim_group(sim/frontends/op  USES sim/verify)
tilesim_group(sim/frontends/cli USES sim/frontends/op sim/explore
  LINKS Boost::program_options spdlog::spdlog EXCEPT "/cli/(main.cpp|manuals/)")

target_include_directories(tilesim_c INTERFACE c/include)
# The register map lies beside the hardware that it describes. Both folders are public headers.
target_include_directories(tilesim_cpp PUBLIC
  cpp/include ${PROJECT_SOURCE_DIR}/models/top/include)
target_compile_definitions(tilesim_sim_frontends_cli PUBLIC TILESIM_VERSION="${PROJECT_VERSION}")

# A program on the command line's library.
function(tilesim_command target)
  add_executable(${target} ${ARGN})
  tilesim_configure(${target})
  target_link_libraries(${target} PRIVATE tilesim_sim_frontends_cli spdlog::spdlog)
  # Only SystemC refers to it, which the linker meets after the library that has it.
  target_link_options(${target} PRIVATE LINKER:--undefined=sc_main)
endfunction()

tilesim_command(tilesim cli/main.cpp)
file(GLOB manual_sources CONFIGURE_DEPENDS cli/manuals/*.cpp)
tilesim_command(tilesim_manuals EXCLUDE_FROM_ALL ${manual_sources})

set_property(GLOBAL APPEND_STRING PROPERTY TILESIM_GROUPS
  "sim/frontends/python sim/verify sim/explore\n")
if(TILESIM_BUILD_PYTHON)
  add_subdirectory(python)
endif()

# For C programs that are built without CMake. A C compiler leaves out the C++ library.
get_property(targets GLOBAL PROPERTY TILESIM_LIBRARIES)
list(FILTER targets EXCLUDE REGEX "_(verify|explore|cpp|op|cli)$")
set(libraries "")
foreach(target IN LISTS targets)
  string(PREPEND libraries "\"$<TARGET_FILE:${target}>\" ")
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tilesim.pc CONTENT
"Name: tilesim
Description: ${PROJECT_DESCRIPTION}
Version: ${PROJECT_VERSION}
Requires: systemc fmt libhwy tomlplusplus
Cflags: \"-I${CMAKE_CURRENT_SOURCE_DIR}/c/include\"
Libs: ${libraries}-lstdc++ -lm -pthread
")

include(${PROJECT_SOURCE_DIR}/cmake/extensions.cmake)
