# Users' own instructions; see docs/design/extending.md.
set(TILESIM_EXTENSIONS "" CACHE STRING "Source files of instructions to add, as a list")

# Compiles the files that follow, and has `target` link them with the given scope. They announce
# themselves, so nothing of ours is compiled again. They go in as objects, since nothing refers to
# them and a linker would leave them in an archive.
function(tilesim_link_extensions target scope)
  set(objects ${target}_extensions)
  add_library(${objects} OBJECT ${ARGN})
  target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/sim/frontends/cpp/include)
  target_compile_features(${objects} PRIVATE cxx_std_20)
  target_compile_options(${objects} PRIVATE -ffp-contract=off)
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_dependencies(${target} ${objects})
  target_link_libraries(${target} ${scope} $<TARGET_OBJECTS:${objects}> $<LINK_ONLY:tilesim_cpp>)
endfunction()

if(TILESIM_EXTENSIONS)
  set(files "")
  foreach(file IN LISTS TILESIM_EXTENSIONS)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
    if(NOT EXISTS ${file})
      message(FATAL_ERROR "TILESIM_EXTENSIONS has ${file}, which does not exist; accepted: "
        "absolute paths, or ones from ${CMAKE_SOURCE_DIR}")
    endif()
    list(APPEND files ${file})
  endforeach()
  tilesim_link_extensions(tilesim_sim_runtime INTERFACE ${files})

  # Extensions that collide fail the build, rather than the first run.
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(TARGET tilesim POST_BUILD COMMAND tilesim isa > instructions.md)
  endif()
endif()
