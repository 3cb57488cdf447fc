tilesim_group(isa/base)
tilesim_group(isa/types        USES isa/base)
tilesim_group(isa/layout       USES isa/types)
tilesim_group(isa/config       USES isa/types LINKS PkgConfig::TOMLPLUSPLUS)
tilesim_group(isa/instructions USES isa/layout)
tilesim_group(isa/timing       USES isa/instructions isa/config)
tilesim_group(isa/semantics    USES isa/timing LINKS PkgConfig::HWY)
tilesim_group(isa/encoding     USES isa/semantics)
tilesim_group(isa/ethosu       USES isa/semantics)
tilesim_group(isa/program      USES isa/encoding isa/ethosu)
tilesim_group(isa/assembly     USES isa/program)

tilesim_schema(tilesim_isa_program program/program.fbs --gen-object-api)
target_include_directories(tilesim_isa_base SYSTEM PRIVATE ${TILESIM_UTFCPP})
target_link_libraries(tilesim_isa_types PRIVATE Eigen3::Eigen)

# Unoptimised, the kernels are fifty times slower, which no debugging session needs.
set_source_files_properties(semantics/simd/highway.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
# These have plain loops over whole tiles, which g++ puts on vectors only at this level.
file(GLOB plans CONFIGURE_DEPENDS semantics/plans/*.cpp)
set_source_files_properties(ethosu/weight_stream.cpp ethosu/weights.cpp ethosu/window_fast.cpp
  layout/tile.cpp semantics/matrix_float.cpp ${plans}
  PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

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
