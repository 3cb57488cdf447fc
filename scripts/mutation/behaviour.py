"""What a program does, worked out from its disassembly without tilesim's help.

Two programs with the same behaviour compute the same outputs on every input.
"""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field

MOST_INSTRUCTIONS = 50_000
QUEUES = ["sequencer", "params", "load", "store", "matrix", "vector"]
ADDRESS = re.compile(r"(?:r(\d+)\+)?(0x[0-9a-f]+)")

Operands = dict[str, str]


@dataclass(frozen=True)
class Instruction:
    line: int
    mnemonic: str
    # Those without a name are under "0", "1" and so on.
    operands: Operands


@dataclass(frozen=True)
class Step:
    """One execution of a tile instruction."""

    line: int
    work: tuple[str, Operands]
    # How many tile instructions of each queue are sure to have ended before it starts.
    after: tuple[int, ...]


@dataclass
class Behaviour:
    steps: list[Step] = field(default_factory=list)
    # The first wait that no earlier signal answers, with the number of steps before it.
    unanswered: tuple[int, int] | None = None
    halts: bool = False


def split_operands(text: str) -> list[str]:
    """At the commas outside brackets and parentheses."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "[(") - (letter in "])")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part.strip()]


def numbers(text: str) -> list[int]:
    return [int(number) for number in text.strip("[]").split(",")]


def _operands(text: str) -> Operands:
    pairs = (part.rpartition("=") for part in split_operands(text))
    return {key or str(i): value for i, (key, _, value) in enumerate(pairs)}


class Listing:
    def __init__(self, disassembly: str) -> None:
        self.code: list[Instruction] = []
        self.labels: dict[str, int] = {}
        self.blocks: dict[int, list[str]] = {}
        line = 0
        for text in disassembly.splitlines():
            head, _, rest = text.strip().partition(" ")
            if head == ".line":
                line = int(rest.partition(",")[0])
            elif head == ".cores":
                raise ValueError("a kernel for several cores has no one order")
            elif head == ".block":
                _, _, address, *values = _operands(rest).values()
                self.blocks[int(address, 0)] = values
            elif head.endswith(":"):
                self.labels[head[:-1]] = len(self.code)
            elif head and not head.startswith("."):
                self.code.append(Instruction(line, head, _operands(rest)))


def sizes_for(strides: str, instruction: Instruction) -> list[int] | None:
    """Those of the axes that a list of strides goes along."""
    operands = instruction.operands
    if strides == "weight_strides":
        depth = 1 if instruction.mnemonic == "mdepthwise" else numbers(operands["src_shape"])[2]
        return [numbers(operands["shape"])[2], *numbers(operands["window"]), depth]
    if strides == "window_strides":
        return numbers(operands["window"])
    if strides == "src_strides" and "src_shape" in operands:
        return numbers(operands["src_shape"])
    is_of_shape = strides in ("dst_strides", "src_strides", "src2_strides", "mask_strides")
    return numbers(operands["shape"]) if is_of_shape else None


def unused(operands: Operands) -> set[str]:
    """The operands that the instruction's flags switch off."""
    finishes = operands.get("finish", "true") == "true"
    switched_off = {
        "acc": finishes and operands.get("start") == "true",
        "bias": not finishes or operands.get("add_bias") == "false",
        "scales": operands.get("per_channel") == "false",
        "dst": not finishes,
        "dst_strides": not finishes,
    }
    return {name for name, off in switched_off.items() if off}


class _Machine:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.registers = [0] * 32
        self.params: dict[str, object] = {}
        self.clocks = {queue: [0] * len(QUEUES) for queue in QUEUES}
        self.signals: dict[tuple[str, ...], deque[list[int]]] = defaultdict(deque)
        self.behaviour = Behaviour()

    def value(self, word: str) -> int:
        value = self.registers[int(word[1:])] if word.startswith("r") else int(word)
        return (value + 2**31) % 2**32 - 2**31

    def scalar(self, mnemonic: str, words: list[str]) -> bool:
        """Whether it branches."""
        values = [self.value(word) for word in words if not word.startswith("at_")]
        a, b = [*values[1:], 0, 0][:2]
        results = {"li": a, "addi": a + b, "add": a + b, "sub": a - b, "mul": a * b}
        if mnemonic == "loop":
            results["loop"] = values[0] - 1
        if mnemonic in results and words[0] != "r0":
            self.registers[int(words[0][1:])] = results[mnemonic]
        first = (values or [0])[0]
        branches = {"jump": True, "beq": first == a, "bne": first != a, "blt": first < a}
        return self.value(words[0]) != 0 if mnemonic == "loop" else branches.get(mnemonic, False)

    def load_block(self, operands: Operands) -> None:
        address = self.value(operands["1"]) + int(operands.get("2", 0))
        block = self.listing.blocks.get(address)
        covered = block and int(operands["bytes"]) >= 4 * len(block)
        self.params[operands["0"]] = block if covered else (address, operands["bytes"])

    def order(self, instruction: Instruction) -> None:
        source, target, _ = counter = tuple(instruction.operands.values())
        if instruction.mnemonic == "signal":
            self.signals[counter].append(self.clocks[source].copy())
        elif self.signals[counter]:
            self.clocks[target] = list(
                map(max, self.clocks[target], self.signals[counter].popleft())
            )
        elif self.behaviour.unanswered is None:
            self.behaviour.unanswered = instruction.line, len(self.behaviour.steps)

    def work(self, instruction: Instruction) -> None:
        given = instruction.operands
        operands = {key: text for key, text in given.items() if key not in unused(given)}
        for key, text in operands.items():
            if address := ADDRESS.fullmatch(text):
                operands[key] = str(
                    (self.value(f"r{address[1] or 0}") + int(address[2], 0)) % 2**32
                )
            elif sizes := sizes_for(key, instruction):
                operands[key] = str(
                    [step for step, n in zip(numbers(text), sizes, strict=True) if n > 1]
                )
            elif key == "params" and text != "none":
                operands[key] = str(self.params.get(text))
        mnemonic = instruction.mnemonic
        queue = {"m": "matrix", "v": "vector"}.get(mnemonic[0], mnemonic.partition(".")[0])
        clock = self.clocks[queue]
        self.behaviour.steps.append(Step(instruction.line, (mnemonic, operands), tuple(clock)))
        clock[QUEUES.index(queue)] += 1

    def run(self) -> Behaviour:
        at = 0
        for _ in range(MOST_INSTRUCTIONS):
            instruction = self.listing.code[at]
            words = list(instruction.operands.values())
            at += 1
            if instruction.mnemonic == "halt":
                self.behaviour.halts = True
                break
            if instruction.mnemonic in ("signal", "wait"):
                self.order(instruction)
            elif instruction.mnemonic.startswith("pload"):
                self.load_block(instruction.operands)
            elif "shape" in instruction.operands:
                self.work(instruction)
            elif self.scalar(instruction.mnemonic, words):
                at = self.listing.labels[words[-1]]
        return self.behaviour


def behaviour_of(listing: Listing) -> Behaviour:
    return _Machine(listing).run()


def first_spoiled(sound: Behaviour, mutant: Behaviour) -> int | None:
    """The line of the first instruction that does other work, or may do it too early.

    That is 0 if the mutant only leaves work out, and None if it behaves as the sound kernel does.
    """
    for count, (right, step) in enumerate(zip(sound.steps, mutant.steps, strict=False)):
        if mutant.unanswered and mutant.unanswered[1] <= count:
            break
        if step.work != right.work or any(map(int.__lt__, step.after, right.after)):
            return step.line
    if mutant.unanswered:
        return mutant.unanswered[0]
    if len(mutant.steps) > len(sound.steps):
        return mutant.steps[len(sound.steps)].line
    return None if mutant.halts and len(mutant.steps) == len(sound.steps) else 0
