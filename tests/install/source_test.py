"""Building from source within another build. Nothing here compiles the library again."""

import sys
import zipfile
from pathlib import Path

import pytest
from common import EXAMPLES, ROOT, command, output_of


@pytest.mark.parametrize(
    "taking",
    [
        f'add_subdirectory("{ROOT}" tilesim)',
        f"""include(FetchContent)
        FetchContent_Declare(tilesim SOURCE_DIR "{ROOT}")
        FetchContent_MakeAvailable(tilesim)""",
    ],
    ids=["add_subdirectory", "FetchContent"],
)
def test_a_parent_project_gets_the_targets_but_no_tests_and_nothing_to_install(taking):
    Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
        project(user C CXX)
        enable_testing()
        {taking}
        add_executable(user "{EXAMPLES}/c_api/strided.c")
        target_link_libraries(user tilesim::c tilesim::cpp)
        add_custom_target(version ALL tilesim::cli --version)""")
    output_of("cmake", "-G", "Ninja", "-S", ".", "-B", "out")
    steps = output_of("ninja", "-C", "out", "-t", "commands", "all")
    assert "libtilesim.so" in steps and "tilesim --version" in steps
    assert "_test.cpp" not in steps and "-Werror" not in steps
    assert "Total Tests: 0" in output_of("ctest", "--test-dir", "out", "-N")
    output_of("cmake", "--install", "out", "--prefix", "prefix")
    assert not Path("prefix").exists()


def test_the_custom_unit_example_is_a_project_that_takes_in_the_sources():
    output_of("cmake", "-G", "Ninja", "-S", EXAMPLES / "custom_unit", "-B", "out")
    steps = output_of("ninja", "-C", "out", "-t", "commands", "all")
    assert "libtilesim_models_units.a" in steps and "-o custom_unit" in steps
    assert "Total Tests: 1" in output_of("ctest", "--test-dir", "out", "-N")


def build_wheel(*settings, status=0):
    options = [word for setting in settings for word in ("--config-settings", setting)]
    pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index"]
    return output_of(*pip, ROOT, *options, status=status)


def test_a_source_build_names_all_missing_packages_at_once():
    hidden = (f"cmake.define.CMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Boost", "ONNX"))
    said = build_wheel(*hidden, status=1)
    assert "sudo apt-get install libboost-program-options-dev libonnx-dev\n" in said


def test_the_wheel_has_the_typed_package_and_the_commands_version():
    build_wheel("wheel.cmake=false")
    (wheel,) = Path().glob("*.whl")
    assert wheel.name.split("-")[:2] == command("--version").split()
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("tilesim/")}
    package = ROOT / "sim/frontends/python/tilesim"
    assert packed == {f"tilesim/{file.name}" for file in package.glob("*.py*")} | {
        "tilesim/py.typed"
    }
