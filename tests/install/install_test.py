"""What `cmake --install` and `cpack` make of the build, as its users see it."""

import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from common import BUILD, EXAMPLES, MODEL, ROOT, SHAPES, command, output_of

C_EXAMPLE = EXAMPLES / "c_api/strided.c"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, so that no file in it can rely on its place."""
    folder = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def configure(lists, *options, status=0):
    Path("CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.22)\n{lists}")
    return output_of("cmake", "-G", "Ninja", "-S", ".", "-B", "out", *options, status=status)


def assert_runs_the_model(tilesim):
    output_of(tilesim, "run", MODEL, "-i", SHAPES / "input_0.npy", "-c", "nvdla-small", "-o", ".")
    assert np.array_equal(np.load("output_0.npy"), np.load(SHAPES / "output_0.npy"))


def test_the_command_runs_and_nothing_points_back_to_the_checkout(prefix):
    assert_runs_the_model(prefix / "bin/tilesim")
    for file in filter(Path.is_file, prefix.rglob("*")):
        binary = file.read_bytes().startswith(b"\x7fELF")
        text = output_of("readelf", "--dynamic", file) if binary else file.read_text()
        assert f"{ROOT}/" not in text and f"{BUILD}/" not in text, file


def test_a_c_project_finds_the_package_and_runs_the_command_and_the_library(prefix):
    configure(
        f"""project(user C)
        find_package(tilesim 0.1 REQUIRED COMPONENTS c cli)
        add_executable(user "{C_EXAMPLE}")
        target_link_libraries(user tilesim::c)
        add_custom_target(program ALL tilesim::cli compile "{MODEL}" -o model.tsp)""",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    output_of("cmake", "--build", "out")
    assert output_of("out/user") == output_of(BUILD / "bin/tilesim_c_example")
    assert "cycles" in command("run", "out/model.tsp")


def test_the_platform_example_builds_and_passes_as_an_outside_project(prefix):
    output_of("cmake", "-G", "Ninja", EXAMPLES / "platform", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("ninja")
    output_of("ctest", "--no-tests=error")


def test_the_package_says_why_a_component_is_missing(prefix):
    said = configure(
        "project(user CXX)\nfind_package(tilesim REQUIRED COMPONENTS cpp)",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_SystemCLanguage=ON",
        status=1,
    )
    assert "tilesim::cpp needs SystemC" in said


def flags_of(prefix, package):
    (file,) = prefix.rglob(f"{package}.pc")
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", file))
    return [*flags, f"-Wl,-rpath,{file.parent.parent}"]


def test_pkg_config_builds_c_and_cpp_programs(prefix):
    output_of("cc", "-std=c99", C_EXAMPLE, *flags_of(prefix, "tilesim"))
    assert output_of("./a.out") == output_of(BUILD / "bin/tilesim_c_example")

    builder = EXAMPLES / "builder/make_abs.cpp"
    output_of("c++", "-std=c++20", builder, *flags_of(prefix, "tilesim-cpp"))
    output_of("./a.out")
    assert "122 cycles" in command("run", "abs.tsp")


def test_the_libraries_bring_no_file_reader_into_a_program(prefix):
    libraries = list(prefix.rglob("libtilesim*.so"))
    assert len(libraries) == 2
    assert not re.search("proto|zip|csv", output_of("readelf", "--dynamic", *libraries))


def test_the_libraries_export_only_their_apis(prefix):
    def exports(name):
        (library,) = prefix.rglob(name)
        return output_of("nm", "-DC", "--defined-only", "--format=just-symbols", library).split(
            "\n"
        )

    declared = re.findall(r"\b(tilesim[A-Z]\w+)\(", (prefix / "include/tilesim.h").read_text())
    assert set(exports("libtilesim.so")) == {*declared, "sc_main", ""}
    assert {"tilesim::api::" in name for name in exports("libtilesim-cpp.so") if name} == {True}


def flags_in(text):
    return set(re.findall(r"(?<!\S)(--[a-z][a-z-]*)", text))


def helps():
    """Each command, and the long options that its help lists."""
    names = re.findall(r"^  (\w+) ", command("--help"), re.MULTILINE)
    assert "run" in names
    listed = r"^  (?:-\w \[ )?(--[a-z-]+)"
    return {name: set(re.findall(listed, command(name, "--help"), re.MULTILINE)) for name in names}


def test_the_man_page_has_every_command_and_option(prefix):
    page = prefix / "share/man/man1/tilesim.1"
    assert output_of("sh", "-c", f"groff -man -ww -z '{page}' 2>&1") == ""
    text = output_of("man", "-l", page, env=os.environ | {"MANWIDTH": "200"})
    sections = dict(re.findall(r"^   tilesim (\w+)(.*?)(?=^ {0,3}\S)", text, re.M | re.S))
    for name, flags in helps().items():
        assert "--help" in flags <= flags_in(sections[name])


def test_bash_completes_commands_options_and_values(prefix):
    def offers(line):
        words = line.split(" ")
        script = f"""source '{prefix}/share/bash-completion/completions/tilesim'
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            _tilesim tilesim {shlex.join([words[-1], words[-2]])}; echo "${{COMPREPLY[@]}}" """
        return set(output_of("bash", "-c", script).split())

    Path("net.tflite").touch()
    assert offers("tilesim di") == {"diff", "disasm"}
    assert offers("tilesim run n") == {"net.tflite"}
    assert offers("tilesim run x -c n") == {"nvdla-small", "net.tflite"}
    assert offers("tilesim sweep --vary matrix.co") == {"matrix.cols="}
    assert offers("tilesim op ab") == {"abs"}
    assert offers("tilesim run --max-cycles ") == set()
    for name, flags in helps().items():
        assert offers(f"tilesim {name} --") == flags


def test_zsh_is_given_every_option(prefix):
    for name, flags in helps().items():
        script = f"""_arguments() {{ print -l -- "$@" }}; words=(tilesim {name} -) CURRENT=3
            source '{prefix}/share/zsh/site-functions/_tilesim'"""
        given = re.findall(r"^\*(--[a-z-]+)\[", output_of("zsh", "-fc", script), re.MULTILINE)
        assert set(given) == flags


def test_the_debian_package_runs_and_depends_on_the_packages_of_its_libraries():
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (package,) = Path().glob("tilesim_*.deb")
    output_of("dpkg-deb", "--extract", package, "root")
    assert_runs_the_model("root/usr/bin/tilesim")
    assert Path("root/usr/share/man/man1/tilesim.1.gz").exists()

    binaries = ["root/usr/bin/tilesim", *Path("root").rglob("*.so")]
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "--dynamic", *binaries)))
    depends = set(re.findall(r"(?:^|, )([^\s,]+)", output_of("dpkg-deb", "-f", package, "Depends")))
    assert any("systemc" in library for library in needed)
    for library in needed:
        found = output_of("dpkg-query", "--search", f"*/{library}")
        owners = re.findall(r"^([^\s:]+):", found, re.M)  # not the lines "diversion by ..."
        names = output_of("dpkg-query", "--show", "--showformat=${Package} ${Provides} ", *owners)
        assert depends & set(re.split(r"[ ,]+", names)), library
