#!/usr/bin/env python3
"""Write the compilation database that clang-tidy reads, into build/lint.

Most of clang-tidy's time would go on the headers that nearly all files of a folder include, and it
cannot read those that g++ has precompiled. So Clang precompiles them for each folder. Their code is
still checked.
"""

import json
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "build" / "lint"
PRECOMPILED = re.compile(r" -include (\S*cmake_pch\.hxx)")

# Beside those that the build precompiles. The first folder that holds a file counts.
SESSION = ("sim/runtime/session.h",)
HEADERS = {
    "compiler/ops": ("compiler/ops/support/encoding.h", "compiler/ops/op_def.h"),
    "compiler/import": ("compiler/import/blocks/node_builder.h", "compiler/ops/op_def.h"),
    "compiler": ("compiler/kernel/kernel_builder.h",),
    "sim/verify/reference": ("sim/verify/reference/evaluation.h",),
    "sim/verify": SESSION,
    "sim/explore": SESSION,
    "sim/frontends": SESSION,
    "sim/runtime": SESSION,
    "tests": ("tests/support/common.h", "tests/support/model.h"),
    ".": (),
}


def precompile(command: str, built: str, headers: tuple[str, ...], name: str) -> Path:
    """`command` compiles a file that uses them, and `built` is what it has g++ include."""
    lines = [line for line in Path(built).read_text().splitlines() if line.startswith("#include")]
    source = FOLDER / f"{name}.h"
    source.write_text("\n".join([*lines, *(f'#include "{header}"' for header in headers), ""]))
    words = shlex.split(PRECOMPILED.sub("", command))
    flags = [word for word in words[1 : words.index("-o")] if not word.startswith("-DTILESIM")]
    result = source.with_suffix(".pch")
    subprocess.run(
        ["clang++-22", *flags, "-w", "-fpch-instantiate-templates", source, "-o", result],
        check=True,
    )
    return result


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    made: dict[tuple[str, tuple[str, ...]], Path] = {}
    for entry in entries:
        command = entry["command"].replace(" -mstringop-strategy=libcall", "")
        found = PRECOMPILED.search(command)
        file = Path(entry["file"])
        if found and not file.is_relative_to(ROOT / "build"):
            folder = next(one for one in HEADERS if file.is_relative_to(ROOT / one))
            key = found[1], HEADERS[folder]
            if key not in made:
                made[key] = precompile(command, *key, f"headers_{len(made)}")
            command = command.replace(found[0], f" -include-pch {made[key]}")
        entry["command"] = command
    (FOLDER / "compile_commands.json").write_text(json.dumps(entries))


if __name__ == "__main__":
    main()
