"""Writes a graph as a TFLite file, and runs it on the reference kernels."""

from typing import Any

import flatbuffers
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

from ..builder import OracleError
from ..graph import Array, Graph, Node, Tensor

# The tables of options that are not named after their operator.
OPTIONS = {
    "AVERAGE_POOL_2D": "Pool2D",
    "MAX_POOL_2D": "Pool2D",
    "BATCH_MATMUL": "BatchMatMul",
    "L2_NORMALIZATION": "L2Norm",
    "UNIDIRECTIONAL_SEQUENCE_LSTM": "UnidirectionalSequenceLSTM",
    **dict.fromkeys(["SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN"], "Reducer"),
}
# The reference resolver lacks these. They have one kernel, which the ordinary resolver has.
NOT_IN_REFERENCE = {"CEIL", "ELU", "GELU", "RELU_0_TO_1", "ROUND", "SIGN"}


def type_code(dtype: str) -> int:
    return int(getattr(schema.TensorType, dtype.upper()))


def pack_tensor(tensor: Tensor, buffers: list[Any]) -> Any:
    packed = schema.TensorT()
    packed.name, packed.shape, packed.type = tensor.name, tensor.shape, type_code(tensor.dtype)
    packed.isVariable = tensor.role == "state"
    if tensor.role == "constant":
        packed.buffer = len(buffers)
        buffers.append(schema.BufferT())
        buffers[-1].data = np.frombuffer(tensor.value.tobytes(), np.uint8)
    if q := tensor.quantization:
        packed.quantization = schema.QuantizationParametersT()
        packed.quantization.scale = q.scale.ravel().tolist()
        packed.quantization.zeroPoint = q.zero.ravel().tolist()
        packed.quantization.quantizedDimension = q.axis or 0
    return packed


def pack_node(node: Node, tensors: list[Tensor], codes: list[Any]) -> Any:
    packed = schema.OperatorT()
    packed.opcodeIndex = len(codes)
    codes.append(schema.OperatorCodeT())
    codes[-1].builtinCode = getattr(schema.BuiltinOperator, node.op)
    codes[-1].deprecatedBuiltinCode = min(codes[-1].builtinCode, 127)
    codes[-1].version = 2 if node.op == "BROADCAST_TO" else 1  # the lowest that there is
    packed.inputs = [tensors.index(x) if x else -1 for x in node.inputs]
    packed.outputs = [tensors.index(y) for y in node.outputs]
    options = dict(node.attributes)
    packed.intermediates = [tensors.index(x) for x in options.pop("intermediates", [])]
    if options:
        table = OPTIONS.get(node.op, node.op.title().replace("_", "")) + "Options"
        packed.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        packed.builtinOptions = getattr(schema, table + "T")()
        for name, value in options.items():
            getattr(packed.builtinOptions, name)  # a misspelt name would go unnoticed
            setattr(packed.builtinOptions, name, value)
    return packed


def serialize(graph: Graph) -> bytes:
    tensors = graph.sources() + graph.results()
    tensors += [x for node in graph.nodes for x in node.attributes.get("intermediates", [])]
    model, subgraph = schema.ModelT(), schema.SubGraphT()
    model.version, model.subgraphs = 3, [subgraph]
    model.buffers, model.operatorCodes = [schema.BufferT()], []
    subgraph.tensors = [pack_tensor(tensor, model.buffers) for tensor in tensors]
    subgraph.operators = [pack_node(node, tensors, model.operatorCodes) for node in graph.nodes]
    subgraph.inputs = [tensors.index(x) for x in graph.inputs()]
    subgraph.outputs = [tensors.index(y) for y in graph.outputs]
    writer = flatbuffers.Builder()
    writer.Finish(model.Pack(writer), b"TFL3")
    return bytes(writer.Output())


def interpret(graph: Graph) -> list[Array]:
    resolvers = tf.lite.experimental.OpResolverType
    ordinary = all(node.op in NOT_IN_REFERENCE for node in graph.nodes)
    resolver = resolvers.BUILTIN_WITHOUT_DEFAULT_DELEGATES if ordinary else resolvers.BUILTIN_REF
    content = serialize(graph)
    try:
        interpreter = tf.lite.Interpreter(
            model_content=content, experimental_op_resolver_type=resolver
        )
        interpreter.allocate_tensors()
        for details, x in zip(interpreter.get_input_details(), graph.inputs(), strict=True):
            interpreter.set_tensor(details["index"], x.value)
        interpreter.invoke()
        outputs = interpreter.get_output_details()
        return [np.asarray(interpreter.get_tensor(details["index"])) for details in outputs]
    except (RuntimeError, ValueError) as error:
        raise OracleError(" ".join(str(error).split())) from error
