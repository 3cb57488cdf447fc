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
  # A fused multiply-add would make float results depend on the host.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${TILESIM_WERROR}>:-Werror> $<$<CXX_COMPILER_ID:Clang>:-Wno-missing-braces>
    # g++ 12 warns wrongly about "text" + std::string (GCC bug 105329), and in more ways
    # with a precompiled header.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds>)
endfunction()

# A static library of every source file under the current folder, but for the command line and
# the public APIs.
function(tilesim_library target)
  file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "^(cli|c_api|cpp_api|python)/")
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  tilesim_configure(${target})
endfunction()

# Most of a small file's compile time goes on the headers that its neighbours include too.
function(tilesim_precompile target header)
  target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/${header})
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
