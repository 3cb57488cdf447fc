"""Texts that differ from a kernel's in one thing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from mutation.behaviour import Instruction, Listing, numbers, sizes_for, split_operands, unused

KINDS = ["stride", "offset", "count", "register", "parameter", "wait"]
ADDRESSES = ["dst", "src", "src2", "weights", "bias", "scales", "acc", "table", "mask"]
QUEUES = ["load", "store", "matrix", "vector"]


@dataclass(frozen=True)
class Statement:
    line: int
    lines: int
    label: str
    head: str
    operands: tuple[str, ...]

    def text(self) -> str:
        return f"{self.label} {self.head} {', '.join(self.operands)}".strip()

    def value_of(self, key: str) -> str | None:
        values = (one.partition("=")[2] for one in self.operands if one.startswith(f"{key}="))
        return next(values, None)

    def with_operand(self, key: str, value: object) -> "Statement":
        others = [one for one in self.operands if not one.startswith(f"{key}=")]
        return replace(self, operands=(*others, f"{key}={value}"))

    def with_item(self, index: int, text: str) -> "Statement":
        return replace(self, operands=(*self.operands[:index], text, *self.operands[index + 1 :]))


@dataclass(frozen=True)
class Mutant:
    kind: str
    old: Statement
    new: Statement

    def applied_to(self, text: str) -> str:
        lines, start = text.splitlines(), self.old.line - 1
        lines[start : start + self.old.lines] = [self.new.text()] + [""] * (self.old.lines - 1)
        return "\n".join(lines) + "\n"


def statements_of(text: str) -> Iterator[Statement]:
    start, joined = 1, ""
    for number, line in enumerate(text.splitlines(), 1):
        joined += " " + re.split("#|;|//", line)[0].strip()
        if joined.endswith(","):
            continue
        if found := re.fullmatch(r"\s*([\w.]+:)?\s*([\w.]+)(?:\s+(.*))?", joined):
            label, head, rest = found.groups("")
            yield Statement(start, number + 1 - start, label, head, tuple(split_operands(rest)))
        start, joined = number + 1, ""


class Mutator:
    def __init__(self, text: str, listing: Listing, random: Random) -> None:
        self.statements = list(statements_of(text))
        self.listing = listing
        self.random = random
        declared = [one for s in self.statements if s.head == ".reg" for one in s.operands]
        numbered = re.findall(r"\br\d+\b", " ".join(s.text() for s in self.statements))
        self.registers = sorted({*numbered, *(one for one in declared if "=" not in one)})

    def slip(self, value: int) -> int:
        """An amount by which a person might get a number wrong."""
        sizes = [1, 2, 4, 8, 16, 32, max(abs(value) // 2, 1), max(abs(value), 1)]
        return self.random.choice([-1, 1]) * self.random.choice(
            [*sizes, self.random.randint(1, 99)]
        )

    def draw(self) -> Iterator[Mutant]:
        """One for each thing that can be changed."""
        for old in self.statements:
            made = [one for one in self.listing.code if one.line == old.line]
            changes = self.of_block(old) if old.head == ".block" else self.of_code(old, made)
            yield from (Mutant(kind, old, new) for kind, new in changes if new != old)

    def of_block(self, old: Statement) -> Iterator[tuple[str, Statement]]:
        for operand in old.operands[2:]:
            key, _, value = operand.partition("=")
            if key.endswith("scale"):
                factor = self.random.choice([0.5, 2, 0.9, 1.1, 1.01])
                yield "parameter", old.with_operand(key, float(value) * factor)
            elif key != "address":
                yield "parameter", old.with_operand(key, f"{value} + {self.slip(4)}")
            if key != "address":
                yield (
                    "parameter",
                    replace(old, operands=tuple(o for o in old.operands if o != operand)),
                )

    def of_code(self, old: Statement, made: list[Instruction]) -> Iterator[tuple[str, Statement]]:
        if not made:
            return
        if old.head in ("signal", "wait", "sync"):
            yield "wait", replace(old, head="", operands=())
            yield (
                "wait",
                old.with_operand(self.random.choice(["from", "to"]), self.random.choice(QUEUES)),
            )
            return
        yield from self.of_registers(old)
        operands = made[0].operands
        if old.head in ("li", "addi", "pload.near"):
            index = 1 if old.head == "li" else 2
            counters = [one.operands["0"] for one in self.listing.code if one.mnemonic == "loop"]
            kind = "count" if old.head == "li" and operands["0"] in counters else "offset"
            slip = self.slip(int(operands[str(index)]))
            yield kind, old.with_item(index, f"{old.operands[index]} + {slip}")
        for key in sorted(operands.keys() - unused(operands)):
            if key in ADDRESSES and (address := old.value_of(key)):
                yield "offset", old.with_operand(key, f"{address} + {self.slip(64)}")
            elif all(one.operands.get(key) == operands[key] for one in made):
                yield from self.of_list(old, key, made[0])

    def of_registers(self, old: Statement) -> Iterator[tuple[str, Statement]]:
        for index, operand in enumerate(old.operands):
            for word in re.finditer(r"\b\w+\b(?!=)", operand):
                if word[0] in self.registers:
                    kind, other = "register", self.random.choice([*self.registers, "r0"])
                elif re.fullmatch(r"p\d+", word[0]):
                    kind, other = "parameter", self.random.choice(["p1", "p2", "p3", "none"])
                else:
                    continue
                yield (
                    kind,
                    old.with_item(index, operand[: word.start()] + other + operand[word.end() :]),
                )

    def of_list(
        self, old: Statement, key: str, made: Instruction
    ) -> Iterator[tuple[str, Statement]]:
        is_count = key in ("shape", "src_shape", "window")
        operands = made.operands
        sizes = (numbers(operands[key]) if is_count else sizes_for(key, made)) or []
        for axis in (axis for axis, size in enumerate(sizes) if size > 1):
            values = numbers(operands[key])
            values[axis] += self.slip(values[axis])
            first = next(i for i, size in enumerate(sizes) if size > 1)
            yield "count" if is_count else "stride", old.with_operand(key, values[first:])
