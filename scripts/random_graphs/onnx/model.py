"""Writes a graph as an ONNX file, and runs it on onnxruntime as it stands."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from ..builder import OracleError
from ..dice import Dice
from ..graph import Array, Graph, Node, Tensor

MICROSOFT = "com.microsoft"


def type_code(dtype: str) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def pack_node(node: Node) -> Any:
    """An attribute that is None is left out."""
    domain, _, op = node.op.rpartition(".")
    attributes = {
        name: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        for name, value in node.attributes.items()
    }
    inputs = [x.name if x else "" for x in node.inputs]
    while inputs and not inputs[-1] and not domain:
        inputs.pop()
    return helper.make_node(op, inputs, [y.name for y in node.outputs], domain=domain, **attributes)


def declare(tensor: Tensor, symbolic: bool = False) -> Any:
    shape: list[int | str] = list(tensor.shape)
    if symbolic and shape:
        shape[0] = f"batch{shape[0]}"
    return helper.make_tensor_value_info(tensor.name, type_code(tensor.dtype), shape)


def pack(graph: Graph, opset: int, inputs: list[Any], outputs: list[Any]) -> Any:
    constants = [x for x in graph.sources() if x.role == "constant"]
    packed = helper.make_graph(
        [pack_node(node) for node in graph.nodes],
        "random",
        inputs,
        outputs,
        [numpy_helper.from_array(x.value, x.name) for x in constants],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(MICROSOFT, 1)]
    return helper.make_model(packed, opset_imports=opsets, ir_version=10)


def save(graph: Graph, opset: int, path: Path, dice: Dice) -> None:
    """In one of the ways that exporters have of saying the same."""
    symbolic = dice.chance(0.3)
    inputs = [declare(x, symbolic) for x in graph.inputs()]
    model = pack(graph, opset, inputs, [declare(y) for y in graph.outputs])
    if opset >= 9 and dice.chance(0.2):  # before that, a Constant is a float
        while model.graph.initializer:
            value = model.graph.initializer.pop()
            model.graph.node.insert(0, helper.make_node("Constant", [], [value.name], value=value))
    external = dice.chance(0.2)
    onnx.save(model, path, save_as_external_data=external, location="weights", size_threshold=64)


def infer(graph: Graph, opset: int) -> list[Array]:
    outputs = [helper.make_empty_tensor_value_info(y.name) for y in graph.outputs]
    content = pack(graph, opset, [declare(x) for x in graph.inputs()], outputs).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        return list(session.run(None, {x.name: x.value for x in graph.inputs()}))
    except Exception as error:  # its errors have no other base in common
        raise OracleError(" ".join(str(error).split())) from error
