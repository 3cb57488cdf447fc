# The language level and warnings of every target of ours.
function(tilesim_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # The static libraries also go into shared ones. Nobody replaces their functions there, so calls
  # may still be inlined.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # g++ would copy and clear a tile or an instruction with `rep movs`, which is slow to start.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(${target} PRIVATE -mstringop-strategy=libcall)
  endif()
  # g++ spends an eighth of its time on collecting garbage, unless it may first take 1 GiB.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
  # A fused multiply-add would make float results depend on the host.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${TILESIM_WERROR}>:-Werror> $<$<CXX_COMPILER_ID:Clang>:-Wno-missing-braces>
    # g++ 12 warns wrongly about "text" + std::string (GCC bug 105329), and in more ways
    # with a precompiled header. It also takes the files of a unity build for headers.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds -Wno-subobject-linkage>)
endfunction()

# Most of a small file's compile time goes on headers that nearly all files include.
function(tilesim_precompiled target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LINKS")
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  tilesim_configure(${target})
  target_link_libraries(${target} PRIVATE ${arg_LINKS})
  target_precompile_headers(${target} PRIVATE ${arg_HEADERS})
endfunction()

set(common_headers <filesystem> <functional> <map> <memory> <set> <unordered_map> <variant>
  ${PROJECT_SOURCE_DIR}/isa/program/builder.h)
tilesim_precompiled(tilesim_headers HEADERS ${common_headers} LINKS fmt::fmt)
tilesim_precompiled(tilesim_systemc_headers HEADERS ${common_headers} <systemc> <tlm>
  LINKS fmt::fmt tilesim_systemc)

# tilesim_group(FOLDER [NAME target] [SYSTEMC] [USES folder...] [LINKS library...] [EXCEPT regex])
#
# Makes a library of the sources in FOLDER: that of sim/io is tilesim_sim_io. They may include the
# groups that it USES and whatever those use, which scripts/check_layers.py enforces. A top-level
# folder's group leaves out the folders below it.
function(tilesim_group folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg SYSTEMC "NAME;EXCEPT" "USES;LINKS")
  string(REPLACE / _ target tilesim_${folder})
  if(arg_NAME)
    set(target ${arg_NAME})
  endif()
  set(glob GLOB)
  if(folder MATCHES /)
    set(glob GLOB_RECURSE)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCEPT})
  endif()

  list(TRANSFORM arg_USES REPLACE / _ OUTPUT_VARIABLE used)
  list(TRANSFORM used PREPEND tilesim_)
  set(headers tilesim_headers)
  if(arg_SYSTEMC)
    list(APPEND used tilesim_systemc)
    set(headers tilesim_systemc_headers)
  endif()

  if(sources)
    add_library(${target} STATIC ${sources})
    tilesim_configure(${target})
    target_precompile_headers(${target} REUSE_FROM ${headers})
    target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${target} PUBLIC ${used} fmt::fmt PRIVATE ${arg_LINKS})
    set_property(GLOBAL APPEND PROPERTY TILESIM_LIBRARIES ${target})
  else()
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${used})
  endif()
  list(JOIN arg_USES " " uses)
  set_property(GLOBAL APPEND_STRING PROPERTY TILESIM_GROUPS "${folder} ${uses}\n")
endfunction()

# Generates NAME_generated.h from a FlatBuffers schema. Further arguments go to flatc.
function(tilesim_schema target schema)
  cmake_path(GET schema STEM name)
  add_custom_command(
    OUTPUT ${name}_generated.h
    COMMAND ${TILESIM_FLATC} --cpp --scoped-enums ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${schema}
    DEPENDS ${schema})
  target_sources(${target} PRIVATE ${name}_generated.h)
  target_link_libraries(${target} PRIVATE flatbuffers::flatbuffers)
endfunction()

# Generates NAME.inc, which lists the operators that have a function in the sources under `folder`.
# So no list of operators is kept by hand. `prefix` is what precedes a kind in such a definition.
function(tilesim_operator_list target name folder prefix)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/list_operators.cmake)
  set(place ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${place}/${name}.stamp
    BYPRODUCTS ${place}/${name}.inc
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" "-DPREFIX=${prefix}"
            -DOUTPUT=${place}/${name}.inc -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${place}/${name}.stamp
    DEPENDS ${sources} ${script}
    VERBATIM)
  add_custom_target(tilesim_${name} DEPENDS ${place}/${name}.stamp)
  add_dependencies(${target} tilesim_${name})
  target_include_directories(${target} PUBLIC ${place})
endfunction()
