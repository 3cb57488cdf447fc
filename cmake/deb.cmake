# `cpack` in the build folder makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tilesim authors")
set(CPACK_PACKAGE_DESCRIPTION
  "It runs TFLite and ONNX models and hand-written kernels, and gives the exact
outputs and where the cycles went. The package has the command, the C API, and
the C++ API with its SystemC block.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Only users of the C++ headers need these.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsystemc-dev, pkg-config")
include(CPack)
