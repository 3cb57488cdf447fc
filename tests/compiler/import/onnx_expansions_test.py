"""The ONNX operators that are expanded into others, against onnxruntime."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import tilesim
from tests.support.onnx_models import by_onnxruntime, model_of, node

RANDOM = np.random.default_rng(29)


def f(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def by_the_standard(model, inputs):
    return ReferenceEvaluator(model).run(None, inputs)


def saved(model):
    Path("model.onnx").write_bytes(model)
    return "model.onnx"


def agrees(model, inputs, oracle=by_onnxruntime, atol=2e-6):
    """The independent reference must hold too."""
    found = tilesim.run(saved(model), inputs, sanitize=True).outputs
    for one, wanted in zip(found, oracle(model, inputs), strict=True):
        assert (one.dtype, one.shape) == (wanted.dtype, wanted.shape)
        np.testing.assert_allclose(one, wanted, rtol=1e-5, atol=atol)
    tilesim.check("model.onnx", inputs)


GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def layer_weights(op, ways):
    rows = GATES[op] * 5
    return {"w": f(ways, rows, 3) / 2, "r": f(ways, rows, 5) / 2, "b": f(ways, 2 * rows)}


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("RNN", {}),
        ("GRU", {}),
        ("GRU", {"linear_before_reset": 1, "clip": 0.8}),
        ("LSTM", {}),
        ("LSTM", {"input_forget": 1, "clip": 0.8}),
    ],
)
def test_a_recurrent_layer_with_sequences_of_several_lengths(op, attributes, direction):
    ways = 2 if direction == "bidirectional" else 1
    inputs = {"x": f(4, 3, 3), "lengths": np.int32([4, 1, 3]), "h": f(ways, 3, 5)}
    constants = layer_weights(op, ways)
    names = ["x,w,r,b,lengths,h", "y,last"]
    if op == "LSTM":
        inputs["c"], constants["p"] = f(ways, 3, 5), f(ways, 15)
        names = [names[0] + ",c,p", names[1] + ",cell"]
    layer = node(op, *names, hidden_size=5, direction=direction, **attributes)
    agrees(model_of([layer], inputs, constants), inputs)


def test_other_activations_take_their_parameters_in_turn():
    inputs = {"x": f(4, 2, 3)}
    chosen = {"activation_alpha": [0.3, 0.1], "activation_beta": [0.4]}
    layer = node(
        "LSTM",
        "x,w,r,b",
        hidden_size=5,
        activations=["HardSigmoid", "LeakyRelu", "Softsign"],
        **chosen,
    )
    agrees(model_of([layer], inputs, layer_weights("LSTM", 1)), inputs)


def test_a_batch_in_front():
    inputs = {"x": f(2, 4, 3), "h": f(2, 1, 5)}
    layer = node("GRU", "x,w,r,b,,h", "y,last", hidden_size=5, layout=1)
    agrees(model_of([layer], inputs, layer_weights("GRU", 1)), inputs, by_the_standard)


def stepping_lstm(names):
    """One step, with its state as inputs and outputs."""
    h, c, new_h, new_c = names
    inputs = {
        "x": f(1, 1, 3),
        h: np.zeros((1, 1, 5), np.float32),
        c: np.zeros((1, 1, 5), np.float32),
    }
    layer = node("LSTM", f"x,w,r,b,,{h},{c}", f"y,{new_h},{new_c}", hidden_size=5)
    return model_of([layer], inputs, layer_weights("LSTM", 1)), inputs


@pytest.mark.parametrize(
    ("names", "state"),
    [
        (("h0", "c0", "hn", "cn"), None),
        (("h", "c", "h_out", "c_out"), None),
        (("in_1", "in_2", "p", "q"), {"in_1": "p", "in_2": "q"}),
    ],
)
def test_state_that_is_inputs_and_outputs_carries_over_for_100_steps(names, state):
    model, inputs = stepping_lstm(names)
    steps, wanted = f(100, 1, 1, 3), []
    for step in steps:
        y, inputs[names[0]], inputs[names[1]] = by_onnxruntime(model, {**inputs, "x": step})
        wanted.append(y)
    found = tilesim.run(saved(model), {"x": steps}, stream=True, state=state).outputs
    np.testing.assert_allclose(found[0], wanted, atol=2e-6)
    np.testing.assert_allclose(found[2], inputs[names[1]], atol=2e-6)


@pytest.mark.parametrize("gives_first_state", [False, True])
def test_state_is_never_guessed(gives_first_state):
    model, inputs = stepping_lstm(("in_1", "in_2", "p", "q"))
    given = {**(inputs if gives_first_state else {}), "x": f(3, 1, 1, 3)}
    with pytest.raises(tilesim.InputError, match="may be state; accepted: `state` in_1=p or"):
        tilesim.run(saved(model), given, stream=True)


def body(nodes, inputs, outputs, **constants):
    def declared(names):
        return [helper.make_empty_tensor_value_info(name) for name in names.split(",") if name]

    stored = [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()]
    return helper.make_graph(nodes, "body", declared(inputs), declared(outputs), stored)


def branching(inner="Neg"):
    return node(
        "If",
        "wide",
        then_branch=body([node("Mul", "x,k", "a")], "", "a", k=f(1)),
        else_branch=body([node(inner, "x", "b")], "", "b"),
    )


BY_SIZE = [node("Size", "x", "count"), node("Greater", "count,three", "wide")]


@pytest.mark.parametrize("length", [3, 4])
def test_a_branch_that_a_shape_decides(length):
    inputs = {"x": f(length)}
    agrees(model_of([*BY_SIZE, branching()], inputs, {"three": 3}), inputs)


def test_only_the_branch_that_is_taken_must_be_supported():
    def model(length):
        return saved(model_of([*BY_SIZE, branching("Det")], {"x": f(length)}, {"three": 3}))

    assert tilesim.run(model(4)).outputs[0].shape == (4,)
    with pytest.raises(tilesim.InputError, match="Det at 'y/b': this operator is not supported"):
        tilesim.run(model(3))


def test_a_branch_that_data_decides_is_refused():
    inputs = {"x": f(1)}
    model = model_of([node("Greater", "x,x", "wide"), branching()], inputs)
    with pytest.raises(tilesim.InputError, match="If at 'y': the condition tensor depends on data"):
        tilesim.run(saved(model), inputs)


def test_a_loop_ends_at_its_condition():
    steps = [
        node("Less", "i,two", "more"),
        node("Gather", "x,i", "row"),
        node("Add", "sum,row", "next"),
    ]
    each = body([*steps, node("Neg", "next", "shown")], "i,go,sum", "more,next,shown", two=2)
    inputs = {"x": f(5, 3), "start": f(3)}
    model = model_of(
        [node("Loop", "most,yes,start", "y,all", body=each)], inputs, {"most": 5, "yes": True}
    )
    agrees(model, inputs, by_the_standard)


def test_an_endless_loop_is_refused():
    each = body([], "i,go,sum", "go,sum")
    model = model_of([node("Loop", ",yes,x", body=each)], {"x": f(3)}, {"yes": True})
    with pytest.raises(tilesim.InputError, match="it does not end"):
        tilesim.run(saved(model))


def test_a_scan_along_other_axes_and_backwards():
    each = body(
        [node("Add", "sum,row", "next"), node("Neg", "next", "shown")], "sum,row", "next,shown"
    )
    for value in (*each.input, *each.output):
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    ways = {
        "scan_input_axes": [1],
        "scan_input_directions": [1],
        "scan_output_axes": [1],
        "scan_output_directions": [1],
    }
    inputs = {"start": f(3), "x": f(3, 4)}
    agrees(
        model_of([node("Scan", "start,x", "y,all", body=each, num_scan_inputs=1, **ways)], inputs),
        inputs,
    )


def test_the_models_own_function_gets_the_attributes_of_each_call():
    leaky = node("LeakyRelu", "a", "b")
    leaky.attribute.append(
        helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT, ref_attr_name="slope")
    )
    opsets = [helper.make_opsetid("", 24)]
    function = helper.make_function("own", "Leak", ["a"], ["b"], [leaky], opsets, ["slope"])
    inputs = {"x": f(9)}
    model = onnx.load_from_string(
        model_of([node("own.Leak", "x", "t", slope=0.5), node("own.Leak", "t")], inputs)
    )
    model.functions.append(function)
    model.opset_import.append(helper.make_opsetid("own", 1))
    agrees(model.SerializeToString(), inputs)


WIDE = np.float32(
    [-1e30, -80, -9.5, -1.5, -0.7, -1e-3, -1e-9, 0, 1e-20, 1e-4, 0.3, 0.9, 2, 30, 89, 1e30, np.inf]
)


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("Acosh", np.arccosh),
        ("Asinh", np.arcsinh),
        ("Atanh", np.arctanh),
        ("Cosh", np.cosh),
        ("Expm1", np.expm1),
        ("Log1p", np.log1p),
        ("Sinh", np.sinh),
        ("Softplus", lambda x: np.logaddexp(x, 0)),
    ],
)
def test_a_formula_keeps_its_relative_error_small(op, function):
    found = tilesim.run(saved(model_of([node(op, "x")], {"x": WIDE})), WIDE).outputs[0]
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            found, function(WIDE.astype(float)).astype(np.float32), rtol=1e-6
        )


TWICE = np.int64([[1], [-3], [2]])
PICKS = np.int64([[2, 0], [-1, 1], [0, 2]])
CASES = [
    ("Celu", [f(9)], {"alpha": 0.7}),
    ("CenterCropPad", [f(5, 2), np.int64([2, 5])], {}),
    ("CumSum", [f(2, 5), np.int64(1)], {"exclusive": 1}),
    ("EyeLike", [f(3, 4)], {"k": -1}),
    ("GatherElements", [f(3, 4), PICKS], {"axis": 1}),
    ("GatherND", [f(3, 3, 3, 2), PICKS], {"batch_dims": 1}),
    ("GroupNormalization", [f(2, 4, 3), f(4), f(4)], {"num_groups": 2}),
    ("Hardmax", [f(3, 4)], {"axis": 0}),
    ("IsInf", [-WIDE], {"detect_positive": 0}),
    ("LRN", [f(1, 5, 2, 2)], {"size": 3, "alpha": 0.4}),
    ("LpNormalization", [f(3, 4)], {"p": 1, "axis": 0}),
    ("Mean", [f(3), f(2, 3), f(3)], {}),
    ("MeanVarianceNormalization", [f(2, 3, 2, 2)], {}),
    ("Mish", [f(9)], {}),
    ("Mod", [f(9) * 9, f(9)], {"fmod": 1}),
    ("Mod", [np.int32([7, -7, 7, -7]), np.int32([2, 2, -2, -2])], {"fmod": 1}),
    ("NegativeLogLikelihoodLoss", [f(3, 4), np.int64([3, 1, 0]), abs(f(4))], {"ignore_index": 1}),
    ("OneHot", [PICKS, np.int64(3), f(2)], {"axis": 1}),
    ("ReduceLogSumExp", [f(3, 4) * 100, np.int64([1])], {"keepdims": 0}),
    ("ReduceProd", [f(3, 5)], {}),
    ("ReverseSequence", [f(4, 3, 2), np.int64([4, 1, 3])], {}),
    ("ScatterElements", [f(3, 4), PICKS, f(3, 2)], {"axis": 1}),
    ("ScatterND", [f(3, 3, 2), PICKS[:2], f(2, 2)], {}),
    *[
        ("ScatterND", [f(4, 2), TWICE, f(3, 2)], {"reduction": how})
        for how in ("add", "mul", "max", "min")
    ],
    ("GlobalLpPool", [f(2, 3, 4)], {"p": 3}),
    ("IsNaN", [np.float32([1, np.nan, np.inf])], {}),
    ("ReduceLogSum", [abs(f(3, 4)), np.int64([0])], {}),
    ("Scatter", [f(3, 4), abs(PICKS), f(3, 2)], {"axis": 1}),
    ("Tan", [f(9)], {}),
    ("ThresholdedRelu", [f(9)], {"alpha": 0.3}),
    ("Upsample", [f(1, 2, 2, 3), np.float32([1, 1, 2, 3])], {}),
    ("Selu", [f(9)], {}),
    ("Shrink", [f(9)], {"bias": 0.2}),
    ("SoftmaxCrossEntropyLoss", [f(3, 4, 2), abs(PICKS)], {}),
    ("Xor", [PICKS > 0, PICKS > 1], {}),
]


@pytest.mark.parametrize(("op", "arrays", "attributes"), CASES, ids=[case[0] for case in CASES])
def test_an_operator(op, arrays, attributes):
    inputs = {f"x{i}": np.asarray(array) for i, array in enumerate(arrays)}
    opset = 9 if op in ("Scatter", "Upsample") else 21
    agrees(model_of([node(op, ",".join(inputs), **attributes)], inputs, opset=opset), inputs)


NEW_CASES = [
    (
        "CausalConvWithState",
        [f(2, 3, 4), f(3, 1, 3), f(3), f(2, 3, 4)],
        "y,state",
        {"dilation": 2, "activation": "silu"},
    ),
    ("CumProd", [f(2, 5), np.int64(1)], "y", {"reverse": 1}),
    ("Pad", [f(3, 2), np.int64([-4, 0, 2, 1])], "y", {}),
    ("SwiGLU", [f(7), f(7)], "y", {"alpha": 0.6}),
    ("Swish", [f(9)], "y", {"alpha": 1.5}),
    ("GeGLU", [f(7), f(7)], "y", {}),
    ("Gemm", [f(2, 4, 3), f(4, 5), f(5)], "y", {"transA": 1}),
    ("GroupedMatMul", [f(3, 4), f(3, 4, 5), abs(PICKS), f(3, 5)], "y", {}),
    (
        "LinearAttention",
        [f(1, 3, 8), f(1, 3, 4), f(1, 3, 6), f(1, 2, 2, 3), -abs(f(1, 3, 4)), f(1, 3, 2)],
        "y,state",
        {"q_num_heads": 4, "kv_num_heads": 2},
    ),
    ("LogCumSumExp", [f(7) * 50], "y", {}),
]


@pytest.mark.parametrize(
    ("op", "arrays", "outputs", "attributes"), NEW_CASES, ids=[case[0] for case in NEW_CASES]
)
def test_an_operator_that_onnxruntime_lacks(op, arrays, outputs, attributes):
    inputs = {f"x{i}": np.asarray(array) for i, array in enumerate(arrays)}
    model = model_of([node(op, ",".join(inputs), outputs, **attributes)], inputs, opset=29)
    agrees(model, inputs, by_the_standard)


def test_an_assignment_to_a_slice_needs_no_indexed_store():
    inputs = {"x": f(4, 3), "new": f(2, 3)}
    model = model_of([node("ScatterND", "x,rows,new")], inputs, {"rows": [[1], [2]]})
    agrees(model, inputs)
    assert "indexed" not in tilesim.compile("model.onnx").disassemble()


def test_a_coordinate_out_of_range_faults_and_does_not_reach_the_next_row():
    inputs = {"x": f(3, 3), "at": np.int64([[0, 3]]), "new": f(1)}
    with pytest.raises(tilesim.FaultError):
        tilesim.run(saved(model_of([node("ScatterND", "x,at,new")], inputs)), inputs)
