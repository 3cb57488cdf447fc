# What users link and run, under the same names whether tilesim is installed or a subdirectory.

set(c_headers sim/frontends/c/include/)
set(cpp_headers sim/frontends/cpp/include/ models/top/include/)

# A shared library of the API that a static target implements. It holds the rest of tilesim and
# exports only what `symbols` matches, so its users link none of our dependencies.
function(tilesim_shared_library api file symbols)
  set(target tilesim_${api}_shared)
  set(exports ${PROJECT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: @symbols@; local: *; };\n" @ONLY)
  add_library(${target} SHARED $<TARGET_OBJECTS:tilesim_${api}>)
  add_library(tilesim::${api} ALIAS ${target})
  target_link_libraries(${target} PRIVATE tilesim_${api})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  foreach(folder IN LISTS ${api}_headers)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}>)
  endforeach()
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} EXPORT_NAME ${api} LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

# For a project that builds tilesim from its sources, to run it with units of its own.
add_library(tilesim::models ALIAS tilesim_sim_runtime)

add_executable(tilesim::cli ALIAS tilesim)
set_target_properties(tilesim PROPERTIES EXPORT_NAME cli)

if(NOT TILESIM_SYSTEMC_SHARED)
  # A copy inside our library would be a second kernel, which the user's platform never starts.
  message(WARNING "SystemC is a static library, so only the command can be installed.")
  add_library(tilesim::c ALIAS tilesim_c)
  add_library(tilesim::cpp ALIAS tilesim_cpp)
  return()
endif()

tilesim_shared_library(c tilesim "tilesim[A-Z]*; sc_main")
tilesim_shared_library(cpp tilesim-cpp "_Z*N7tilesim3api*; _Z*NK7tilesim3api*")
target_link_libraries(tilesim_cpp_shared INTERFACE tilesim_systemc)
target_compile_features(tilesim_cpp_shared INTERFACE cxx_std_20)
