"""Small ONNX models, and what onnxruntime makes of them."""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

CONTRIB = "com.microsoft"


def node(op, inputs, outputs="y", **attributes):
    """The names are separated by commas, and an operator's domain goes in front of it."""
    domain, _, name = op.rpartition(".")
    return helper.make_node(
        name, inputs.split(","), outputs.split(","), domain=domain, **attributes
    )


def model_of(nodes, inputs, constants=None, outputs=None, opset=24, shapes=None):
    """`shapes` has those of inputs with open sizes. By default the last node has the outputs."""
    declared = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(array.dtype),
            (shapes or {}).get(name, array.shape),
        )
        for name, array in inputs.items()
    ]
    results = [
        helper.make_empty_tensor_value_info(name) for name in outputs or nodes[-1].output if name
    ]
    stored = [
        numpy_helper.from_array(np.asarray(array), name)
        for name, array in (constants or {}).items()
    ]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(CONTRIB, 1)]
    graph = helper.make_graph(nodes, "test", declared, results, stored)
    return helper.make_model(graph, opset_imports=opsets, ir_version=11).SerializeToString()


def by_onnxruntime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options).run(None, inputs)
