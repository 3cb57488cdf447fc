#!/usr/bin/env python3
"""Refuses an #include of a group of sources that the including group does not link.

Usage: scripts/check_layers.py [BUILD]. CMake lists the groups in BUILD/groups.txt.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOP_FOLDERS = ("isa", "models", "compiler", "sim")
INCLUDE = re.compile(rf'#include "((?:{"|".join(TOP_FOLDERS)})/[^"]+)"')


def allowed_groups(listing: str) -> dict[Path, set[Path]]:
    """Each line has a group, and then those that it uses, which must have come before it."""
    allowed: dict[Path, set[Path]] = {}
    for line in listing.splitlines():
        group, *used = map(Path, line.split())
        allowed[group] = {group}.union(*(allowed[other] for other in used))
    return allowed


def main() -> int:
    build = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build"
    allowed = allowed_groups((build / "groups.txt").read_text())

    def group_of(file: Path) -> Path | None:
        return next((folder for folder in file.parents if folder in allowed), None)

    problems = []
    for path in sorted(path for top in TOP_FOLDERS for path in (ROOT / top).rglob("*")):
        if path.suffix not in (".h", ".cpp"):
            continue
        file = path.relative_to(ROOT)
        group = group_of(file)
        for header in INCLUDE.findall(path.read_text()):
            if group is None or group_of(Path(header)) not in allowed[group]:
                problems.append(f"{file} includes {header}, which its group does not link")
    print("\n".join(problems) or f"layers: {len(allowed)} groups keep to what they link")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
