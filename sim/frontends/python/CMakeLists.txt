file(GLOB sources CONFIGURE_DEPENDS *.cpp)
Python_add_library(tilesim_python MODULE WITH_SOABI ${sources})
tilesim_configure(tilesim_python)
target_compile_definitions(tilesim_python PRIVATE TILESIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilesim_python PRIVATE tilesim_sim_verify tilesim_sim_explore pybind11::headers)

# Nothing of ours may take the place of another module's symbols, or the other way round.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(tilesim_python PRIVATE LINKER:--version-script=${exports})
set(package ${PROJECT_BINARY_DIR}/python/tilesim)
set_target_properties(tilesim_python PROPERTIES
  OUTPUT_NAME _core CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS tilesim_python LIBRARY DESTINATION tilesim)
  install(TARGETS tilesim RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  # With these links, the build folder's python/ can go on PYTHONPATH.
  file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilesim CONFIGURE_DEPENDS tilesim/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(file IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilesim/${file} ${package}/${file} SYMBOLIC)
  endforeach()
endif()
