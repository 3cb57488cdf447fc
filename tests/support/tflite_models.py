"""Small TFLite models, and what LiteRT's reference kernels make of them."""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def options(kind, **fields):
    return getattr(schema, f"{kind}OptionsT")(**fields)


class Model:
    """It is its own main subgraph. `subgraph` makes a further one."""

    def __init__(self, file=None):
        self.file = file or schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[], buffers=[schema.BufferT()]
        )
        self.index = len(self.file.subgraphs)
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.file.subgraphs.append(self.graph)

    def subgraph(self):
        return Model(self.file)

    def tensor(self, kind="float32", shape=(), scale=None, zero=0, axis=0, name=None, **fields):
        number = len(self.graph.tensors)
        tensor = schema.TensorT(
            shape=list(shape),
            type=getattr(schema.TensorType, kind.upper()),
            name=name or f"t{number}",
            **fields,
        )
        if scale is not None:
            scales = np.atleast_1d(scale).tolist()
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[zero] * len(scales), quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return number

    def input(self, *arguments, **fields):
        self.graph.inputs.append(self.tensor(*arguments, **fields))
        return self.graph.inputs[-1]

    def constant(self, values, kind=None, shape=None, **fields):
        values = np.asarray(values, None if hasattr(values, "dtype") else np.int32)
        self.file.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        buffer = len(self.file.buffers) - 1
        return self.tensor(
            kind or values.dtype.name, shape or values.shape, buffer=buffer, **fields
        )

    def op(self, name, inputs, outputs=None, chosen=None, intermediates=None):
        """The last results are the outputs. By default there is one float. Returns the first."""
        outputs = [self.tensor()] if outputs is None else np.atleast_1d(outputs).tolist()
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = None if hasattr(schema.BuiltinOperator, name) else name
        self.file.operatorCodes.append(
            schema.OperatorCodeT(min(number, 127), custom, builtinCode=number)
        )
        operator = schema.OperatorT(
            len(self.file.operatorCodes) - 1, inputs, outputs, intermediates=intermediates
        )
        if chosen is not None:
            operator.builtinOptions = chosen
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(chosen).__name__[:-1])
        self.graph.operators.append(operator)
        self.graph.outputs = outputs or self.graph.outputs
        return outputs[0] if outputs else None

    def save(self, name="model.tflite"):
        builder = flatbuffers.Builder()
        builder.Finish(self.file.Pack(builder), b"TFL3")
        Path(name).write_bytes(builder.Output())
        return name


class LiteRT:
    """Each call is one step."""

    def __init__(self, path):
        self.interpreter = Interpreter(
            model_content=Path(path).read_bytes(),
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        )
        self.interpreter.allocate_tensors()

    def __call__(self, *inputs):
        for tensor, array in zip(self.interpreter.get_input_details(), inputs, strict=True):
            self.interpreter.set_tensor(tensor["index"], array)
        self.interpreter.invoke()
        outputs = self.interpreter.get_output_details()
        return [self.interpreter.get_tensor(tensor["index"]) for tensor in outputs]
