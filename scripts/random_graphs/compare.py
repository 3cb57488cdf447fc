"""Checks one graph, in two runs on different machines.

In the first, every step's results are outputs. The oracle runs each step on the values that tilesim
gave for its inputs, so errors do not add up and each bound stays tight. The second has only the
graph's own outputs, which leaves tilesim free to fuse, and must repeat the first exactly, in its
outputs and in whatever else it can dump.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from .bounds import Evidence, slack
from .builder import Builder, Step
from .case import Case, MismatchError
from .graph import Array, Graph, Tensor, result


def real_results(builder: Builder, step: Step, absolute: bool = False) -> list[Array]:
    """What the step's operator gives in float32."""

    def as_float(x: Tensor | None) -> Tensor | None:
        if x is None or not x.is_real:
            return x
        return Tensor(np.asarray(abs(x.reals()) if absolute else x.reals(), np.float32), "input")

    outputs = [result() for _ in step.core.outputs]
    node = replace(step.core, inputs=[as_float(x) for x in step.core.inputs], outputs=outputs)
    return [y.astype(np.float64) for y in builder.ask_oracle(Graph([node], outputs))]


def allowed_difference(builder: Builder, step: Step, index: int) -> Array:
    output = step.outputs[index]
    if step.bound is None or not output.is_real:
        return np.zeros(())
    evidence = Evidence(
        [x.reals() if x else np.zeros(()) for x in step.core.inputs],
        index,
        real_results(builder, step)[index],
        lambda: real_results(builder, step, absolute=True)[index],
    )
    return slack(step.bound, evidence, output)


def difference(got: Array, want: Array, allowed: Array) -> str | None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    distance = abs(got.astype(np.float64) - want.astype(np.float64))
    close = (distance <= allowed) & (allowed > 0)
    wrong = ~((got == want) | close | ((got != got) & (want != want)))
    if not wrong.any():
        return None
    at = tuple(int(i) for i in np.argwhere(wrong)[0])
    return (
        f"differs in {wrong.sum()} of {wrong.size}: {list(at)} is {got[at]}, "
        f"not {want[at]} to within {np.broadcast_to(allowed, got.shape)[at]:.3g}"
    )


def describe(step: Step) -> str:
    inputs = ", ".join(f"{x.kind}{x.shape}" for x in step.core.inputs if x)
    ops = " ".join(node.op for node in step.nodes)
    return f"{ops} ({inputs}) {step.core.attributes} -> {step.outputs[0].kind}"


def check_steps(builder: Builder, case: Case) -> None:
    outputs = case.graph.outputs
    case.expect([tensor.value for tensor in outputs])
    got = dict(zip(outputs, case.run(), strict=True))
    for step in builder.steps:
        for index, want in enumerate(builder.ask_oracle(step)):
            tensor = step.outputs[index]
            allowed = allowed_difference(builder, step, index)
            if problem := difference(got[tensor], want, allowed):
                most = float(np.nan_to_num(allowed).max(initial=0))
                lsb, atol = (int(most), 0.0) if tensor.quantization else (0, most)
                case.expect([want if y is tensor else got[y] for y in outputs], lsb, atol)
                place = f"{case.folder}: output {outputs.index(tensor)}"
                raise MismatchError(f"{place} {problem}, from {describe(step)}")
            tensor.value = got[tensor]


def check_whole(builder: Builder, case: Case) -> None:
    case.expect([tensor.value for tensor in case.graph.outputs])
    for index, (tensor, got) in enumerate(zip(case.graph.outputs, case.run(), strict=True)):
        if problem := difference(got, tensor.value, np.zeros(())):
            raise MismatchError(f"{case.folder}: output {index} {problem}")
    dumped = case.dumped()
    for tensor in (tensor for step in builder.steps for tensor in step.outputs):
        got = dumped.get(tensor.name, tensor.value)
        if tensor.dtype == "float32" and got.dtype.kind in "iu":
            continue  # the codes that stand in for floats that nothing needs
        if problem := difference(got, tensor.value, np.zeros(())):
            raise MismatchError(f"{case.folder}: the dump of {tensor.name} {problem}")


def check(builder: Builder, folder: Path, tilesim: Path) -> None:
    with np.errstate(all="ignore"):
        check_steps(builder, Case(folder / "steps", builder, builder.graph(True), tilesim))
        check_whole(builder, Case(folder / "whole", builder, builder.graph(False), tilesim))
