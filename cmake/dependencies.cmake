# Everything is looked for before anything is refused, so that one message names all that is missing.
set(missing "")
macro(tilesim_needs package)
  if(NOT (${ARGN}))
    list(APPEND missing ${package})
  endif()
endmacro()

find_package(Boost CONFIG QUIET COMPONENTS program_options)
tilesim_needs(libboost-program-options-dev TARGET Boost::program_options)
find_package(FlatBuffers CONFIG QUIET)
tilesim_needs(libflatbuffers-dev FlatBuffers_FOUND)
find_program(TILESIM_FLATC flatc)
tilesim_needs(flatbuffers-compiler TILESIM_FLATC)
find_package(fmt CONFIG QUIET)
tilesim_needs(libfmt-dev fmt_FOUND)
find_package(nlohmann_json CONFIG QUIET)
tilesim_needs(nlohmann-json3-dev nlohmann_json_FOUND)
find_package(Protobuf QUIET)
tilesim_needs(libprotobuf-dev Protobuf_FOUND)
if(Protobuf_FOUND)  # ONNX's package uses its targets
  find_package(ONNX CONFIG QUIET)
endif()
tilesim_needs(libonnx-dev ONNX_FOUND)
set(onnx_namespace "")
if(TARGET ONNX::onnx)  # only its later versions have the namespace
  set(onnx_namespace ONNX::)
endif()
if(fmt_FOUND)  # and spdlog's needs fmt
  find_package(spdlog CONFIG QUIET)
endif()
tilesim_needs(libspdlog-dev spdlog_FOUND)
find_file(TILESIM_CHART_JS NAMES chart.min.js chart.umd.min.js
  PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist DOC "Chart.js as one script")
tilesim_needs(libjs-chart.js TILESIM_CHART_JS)

find_package(PkgConfig QUIET)
tilesim_needs(pkg-config PKG_CONFIG_FOUND)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(HWY QUIET IMPORTED_TARGET libhwy>=1.0.3)
  pkg_check_modules(MINIZIP QUIET IMPORTED_TARGET minizip)
  pkg_check_modules(TOMLPLUSPLUS QUIET IMPORTED_TARGET tomlplusplus)
endif()
tilesim_needs(libhwy-dev HWY_FOUND)
tilesim_needs(libminizip-dev MINIZIP_FOUND)
tilesim_needs(libtomlplusplus-dev TOMLPLUSPLUS_FOUND)

include(${CMAKE_CURRENT_LIST_DIR}/systemc.cmake)
tilesim_find_systemc()
tilesim_needs(libsystemc-dev TARGET tilesim_systemc)

if(TILESIM_BUILD_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  tilesim_needs(python3-dev Python_FOUND)
  if(Python_FOUND)
    find_package(pybind11 2.10 CONFIG QUIET)
    tilesim_needs(pybind11-dev pybind11_FOUND)
  endif()
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR
    "tilesim cannot be built without some system packages. On Debian or Ubuntu, run:\n"
    "  sudo apt-get install ${missing}\n"
    "Elsewhere, install their equivalents, and add any unusual place to CMAKE_PREFIX_PATH.")
endif()
