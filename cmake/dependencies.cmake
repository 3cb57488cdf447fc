find_package(PkgConfig REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(FlatBuffers CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Protobuf REQUIRED)  # before ONNX, whose package uses its targets
find_package(ONNX CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_program(TILESIM_FLATC flatc REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy>=1.0.3)
pkg_check_modules(TOMLPLUSPLUS REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)

# SystemC makes its C++ standard part of a link symbol, so our code must claim the library's.
list(GET SYSTEMC_LINK_LIBRARIES 0 systemc_library)
file(STRINGS ${systemc_library} systemc_symbol REGEX "sc_api_version_.*cxx[0-9]+L" LIMIT_COUNT 1)
if(systemc_symbol MATCHES "cxx([0-9]+L)")
  target_compile_definitions(PkgConfig::SYSTEMC INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_1})
endif()
