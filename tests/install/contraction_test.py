"""No product is fused with a sum, which would make results depend on the host."""

import json
import platform
import re
import shlex
from pathlib import Path

from common import BUILD, EXAMPLES, output_of

FUSED = re.compile(r"\b(vfn?m(add|sub)\w+|fn?m(add|sub)|fml[as]|fma[fl]?@\w+)\b")
WITH_FMA = ["-O2", "-mfma"] if platform.machine() == "x86_64" else ["-O2"]


def fuses(compiler: str, *flags: str) -> bool:
    Path("sum.cpp").write_text("float f(float a, float b, float c) { return a * b + c; }")
    return bool(FUSED.search(output_of(compiler, *flags, *WITH_FMA, "-S", "-o-", "sum.cpp")))


def test_no_target_lets_the_compiler_fuse_even_where_the_host_can():
    ways = set()
    for step in json.loads((BUILD / "compile_commands.json").read_text()):
        is_users_program = (
            EXAMPLES in Path(step["file"]).parents and "extension" not in step["file"]
        )
        if not is_users_program:
            compiler, *words = shlex.split(step["command"])
            ways.add((compiler, *(word for word in words if word.startswith(("-f", "-std")))))
    assert ways
    for way in ways:
        assert not fuses(*way), way
        assert fuses(*way, "-ffp-contract=fast")


def test_the_command_has_no_fused_instruction_and_calls_none():
    code = output_of("objdump", "-d", "--no-show-raw-insn", BUILD / "bin/tilesim")
    assert {match[0] for match in FUSED.finditer(code)} == set()
