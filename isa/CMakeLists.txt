tilesim_library(tilesim_isa)
tilesim_precompile(tilesim_isa isa/instructions/instruction.h)
tilesim_schema(tilesim_isa program/program.fbs --gen-object-api)
target_link_libraries(tilesim_isa PUBLIC fmt::fmt PRIVATE PkgConfig::HWY PkgConfig::TOMLPLUSPLUS)
target_include_directories(tilesim_isa SYSTEM PRIVATE ${TILESIM_UTFCPP})

# Unoptimised, the kernels are fifty times slower, which no debugging session needs.
set_source_files_properties(kernels/highway.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# Only this file pays for Eigen's headers.
get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set_source_files_properties(data/elements.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${eigen_headers}")

# The presets are built into the library.
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(entries "")
foreach(preset IN LISTS presets)
  cmake_path(GET preset STEM name)
  file(READ ${preset} text)
  string(APPEND entries "Preset{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@entries@" @ONLY)
