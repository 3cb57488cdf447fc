include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilesim)

install(TARGETS tilesim EXPORT tilesim-targets)
set(licences ${CMAKE_INSTALL_DATAROOTDIR}/doc/tilesim)
install(FILES LICENSE DESTINATION ${licences} RENAME copyright)
install(FILES sim/observe/html/assets/chart-licence.txt DESTINATION ${licences})

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(manuals ${PROJECT_BINARY_DIR}/manuals)
  add_custom_command(
    OUTPUT ${manuals}/tilesim.1 ${manuals}/tilesim ${manuals}/_tilesim
    COMMAND tilesim_manuals ${manuals}
    DEPENDS tilesim_manuals)
  add_custom_target(tilesim_man_page ALL DEPENDS ${manuals}/tilesim.1)
  install(FILES ${manuals}/tilesim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${manuals}/tilesim DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${manuals}/_tilesim DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()

# Paths start from the file's own place, so that the installed tree can be moved.
function(tilesim_install_pkg_config name description cflags libs)
  foreach(kind INCLUDEDIR LIBDIR)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${kind}
      BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE ${kind})
  endforeach()
  configure_file(cmake/tilesim.pc.in pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(TILESIM_SYSTEMC_SHARED)
  install(TARGETS tilesim_c_shared EXPORT tilesim-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS tilesim_cpp_shared EXPORT tilesim-cpp-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${c_headers} ${cpp_headers} TYPE INCLUDE)
  install(EXPORT tilesim-cpp-targets NAMESPACE tilesim:: DESTINATION ${package_folder})

  # Upstream's CMake build of SystemC has no pkg-config file that ours could require.
  if(TARGET PkgConfig::TILESIM_PC_SYSTEMC)
    list(JOIN TILESIM_PC_SYSTEMC_CFLAGS " " systemc_cflags)
    list(JOIN TILESIM_PC_SYSTEMC_LDFLAGS " " systemc_libs)
  elseif(TILESIM_SYSTEMC_FILE)
    cmake_path(GET TILESIM_SYSTEMC_FILE PARENT_PATH systemc_folder)
    cmake_path(GET systemc_folder PARENT_PATH systemc_prefix)
    find_path(TILESIM_SYSTEMC_INCLUDE systemc.h HINTS ${systemc_prefix}/include REQUIRED)
    set(systemc_cflags -I${TILESIM_SYSTEMC_INCLUDE})
    set(systemc_libs "-L${systemc_folder} -lsystemc")
  endif()
  get_target_property(systemc_standard tilesim_systemc INTERFACE_COMPILE_DEFINITIONS)
  if(systemc_standard)
    string(APPEND systemc_cflags " -D${systemc_standard}")
  endif()
  tilesim_install_pkg_config(tilesim "the C API" "" "")
  tilesim_install_pkg_config(tilesim-cpp "the program builder and the SystemC block"
    "${systemc_cflags}" "${systemc_libs}")
endif()

install(EXPORT tilesim-targets NAMESPACE tilesim:: DESTINATION ${package_folder})
configure_file(cmake/tilesim-config.cmake.in package/tilesim-config.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/tilesim-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(FILES cmake/systemc.cmake DESTINATION ${package_folder})
