"""The TFLite operators that are expanded into others, against LiteRT."""

from pathlib import Path

import numpy as np
import pytest

import tilesim
from tests.support.common import notes_of
from tests.support.tflite_models import LiteRT, Model, options, schema

RANDOM = np.random.default_rng(23)
NONE, RELU, RELU6, TANH = 0, 1, 3, 4
SEVERAL_CORES = {
    "cores": 3,
    "vector.lanes": 1,
    "vector.simple_cycles": 200,
    "matrix.rows": 1,
    "matrix.cols": 1,
    "matrix.float_cycles": 64,
}


def f(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def codes(*shape, kind="int8", most=None):
    most = most or np.iinfo(kind).max
    return RANDOM.integers(-most, most + 1, shape).astype(kind)


def weights(model, *shape, hybrid=False):
    if hybrid:
        return model.constant(codes(*shape), scale=RANDOM.uniform(0.002, 0.006))
    return model.constant(f(*shape) / 3)


def assert_close(found, wanted, atol):
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_allclose(found, wanted, rtol=0, atol=atol)


def agrees(model, *inputs, atol=0):
    """The independent reference must hold too."""
    path = model.save()
    found = tilesim.run(path, list(inputs), sanitize=True).outputs
    for one, wanted in zip(found, LiteRT(path)(*inputs), strict=True):
        assert_close(one, wanted, atol)
    tilesim.check(path, list(inputs))


def agrees_at_each_step(model, steps, atol=0, settings=None):
    path = model.save()
    oracle = LiteRT(path)
    wanted = np.stack([oracle(step)[0] for step in steps])
    assert (wanted[-1] != LiteRT(path)(steps[-1])[0]).any(), "the state does not matter"
    program = tilesim.compile(path, settings=settings)
    program.save("model.tsp")
    Path("model.s").write_text(program.disassemble())
    for source in (path, "model.tsp", "model.s"):
        found = tilesim.run(source, steps, stream=True, sanitize=True, settings=settings)
        assert_close(found.outputs[0], wanted, atol)
    tilesim.check(path, steps[0])


def variable(model, name):
    return model.op(
        "VAR_HANDLE", [], model.tensor("resource"), options("VarHandle", sharedName=name)
    )


def wake_word():
    """A convolution over a ring buffer of frames, which does not start as zeros."""
    model = Model()
    frames = {"scale": 0.05, "zero": -3}
    start = model.subgraph()
    start.op(
        "ASSIGN_VARIABLE",
        [variable(start, "ring"), start.constant(codes(1, 4, 1, 40), **frames)],
        [],
    )
    start.graph.outputs = []
    model.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=start.index))
    x = model.input("int8", (1, 1, 1, 40), **frames)
    ring = variable(model, "ring")
    old = model.op("READ_VARIABLE", [ring], model.tensor("int8", (1, 4, 1, 40), **frames))
    window = model.tensor("int8", (1, 5, 1, 40), **frames)
    model.op("CONCATENATION", [old, x], window, options("Concatenation", axis=1))
    newest = [window, model.constant([0, 1, 0, 0]), model.constant([1, 4, 1, 40])]
    model.op(
        "ASSIGN_VARIABLE",
        [ring, model.op("SLICE", newest, model.tensor("int8", (1, 4, 1, 40), **frames))],
        [],
    )
    filters = model.constant(codes(32, 5, 1, 40), scale=0.01)
    bias = model.constant(codes(32, kind="int32", most=500), scale=0.0005)
    sliding = options("Conv2D", padding=1, strideH=1, strideW=1)
    model.op("CONV_2D", [window, filters, bias], model.tensor("int8", scale=1), sliding)
    return model


@pytest.mark.parametrize("settings", [None, SEVERAL_CORES, {"scratchpad.size": "4KiB"}])
def test_a_resource_variable_carries_over_for_100_steps(settings):
    agrees_at_each_step(wake_word(), codes(100, 1, 1, 1, 40), settings=settings)


def test_without_a_stream_each_run_starts_anew_and_a_note_says_so():
    path, steps = wake_word().save(), codes(3, 1, 1, 40)
    np.save("steps.npy", steps)
    assert "--stream carries it on" in notes_of("run", path, "-i", "steps.npy", "-o", "out")
    wanted = np.concatenate([LiteRT(path)(step[None])[0] for step in steps])
    np.testing.assert_array_equal(np.load("out/output_0.npy"), wanted)


@pytest.mark.parametrize("reader", [None, "ABS"])
def test_a_handle_is_no_value(reader):
    model = Model()
    handle = model.op("VAR_HANDLE", [], None, options("VarHandle", sharedName="ring"))
    if reader:
        model.op(reader, [handle])
    with pytest.raises(tilesim.InputError, match="is the handle of a variable"):
        tilesim.run(model.save())


def test_a_value_that_was_read_outlives_the_assignment():
    model = Model()
    start = model.subgraph()
    start.op("ASSIGN_VARIABLE", [variable(start, "last"), start.constant(f(2, 64))], [])
    start.graph.outputs = []
    model.op("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=start.index))
    x, last = model.input("float32", (2, 64)), variable(model, "last")
    before = model.op("READ_VARIABLE", [last], model.tensor(shape=(2, 64)))
    model.op("ASSIGN_VARIABLE", [last, model.op("ABS", [x])], [])
    after = model.op("READ_VARIABLE", [variable(model, "last")], model.tensor(shape=(2, 64)))
    model.op("SUB", [after, before])
    agrees_at_each_step(model, f(5, 2, 64))


def state(model, *shape, kind="float32", **fields):
    return model.tensor(kind, shape, isVariable=True, **fields)


@pytest.mark.parametrize("rank", [1, 2])
@pytest.mark.parametrize("form", ["float", "symmetric", "asymmetric", "integer"])
def test_svdf(form, rank):
    model = Model()
    chosen = options(
        "SVDF",
        rank=rank,
        fusedActivationFunction=RELU,
        asymmetricQuantizeInputs=form == "asymmetric",
    )
    if form == "integer":
        inputs = [
            model.input("int8", (2, 10), 0.03, 5),
            model.constant(codes(12, 10), scale=0.011),
            model.constant(codes(12, 4, kind="int16", most=3000), scale=0.0003),
            model.constant(codes(12 // rank, kind="int32", most=99999), scale=3e-7),
            state(model, 2, 48, kind="int16", scale=0.001),
        ]
        model.op("SVDF", inputs, model.tensor("int8", scale=0.13, zero=-9), chosen)
        agrees_at_each_step(model, codes(100, 2, 10))
        return
    filters = [weights(model, 12, size, hybrid=form != "float") for size in (10, 4)]
    inputs = [
        model.input("float32", (2, 10)),
        *filters,
        weights(model, 12 // rank),
        state(model, 2, 48),
    ]
    model.op("SVDF", inputs, None, chosen)
    agrees_at_each_step(model, f(8, 2, 10), atol=1e-5)


def lstm_inputs(model, shape, batch, features):
    hybrid, cells = "hybrid" in features, 6
    outputs = 4 if "projection" in features else cells
    gates = [None if "coupled" in features else 0, 1, 2, 3]

    def each(make, wanted=True, among=gates):
        return [make() if wanted and gate is not None else -1 for gate in among]

    return [
        model.input("float32", shape),
        *each(lambda: weights(model, cells, shape[-1], hybrid=hybrid)),
        *each(lambda: weights(model, cells, outputs, hybrid=hybrid)),
        *each(lambda: weights(model, cells, hybrid=hybrid), "peepholes" in features, gates[:3]),
        *each(lambda: weights(model, cells)),
        *each(lambda: weights(model, outputs, cells, hybrid=hybrid), outputs != cells, [0]),
        *each(lambda: weights(model, outputs), outputs != cells, [0]),
        state(model, batch, outputs),
        state(model, batch, cells),
        *each(lambda: weights(model, cells), "normalized" in features),
    ]


@pytest.mark.parametrize(
    "features",
    [
        "",
        "peepholes projection",
        "relu time_major",
        "relu coupled peepholes projection clip",
        "normalized peepholes",
        "hybrid",
        "hybrid asymmetric peepholes projection time_major",
        "single",
        "single hybrid normalized coupled",
    ],
)
def test_lstm(features):
    model = Model()
    fields = {
        "fusedActivationFunction": RELU if "relu" in features else TANH,
        "asymmetricQuantizeInputs": "asymmetric" in features,
        **({"cellClip": 0.4, "projClip": 0.3} if "clip" in features else {}),
    }
    time_major = "time_major" in features
    shape = (2, 5) if "single" in features else (3, 2, 5) if time_major else (2, 3, 5)
    inputs = lstm_inputs(model, shape, 2, features)
    if "single" in features:
        model.op("LSTM", inputs, None, options("LSTM", **fields))
    else:
        chosen = options("UnidirectionalSequenceLSTM", timeMajor=time_major, **fields)
        model.op("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, None, chosen)
    agrees_at_each_step(model, f(4, *shape), atol=1e-5)


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("shape", [(2, 5), (2, 3, 5)])
def test_rnn(shape, hybrid):
    model = Model()
    matrices = [weights(model, 4, size, hybrid=hybrid) for size in (5, 4)]
    inputs = [model.input("float32", shape), *matrices, weights(model, 4), state(model, 2, 4)]
    name, kind = (
        ("RNN", "RNN") if len(shape) == 2 else ("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNN")
    )
    model.op(name, inputs, None, options(kind, fusedActivationFunction=TANH))
    agrees_at_each_step(model, f(4, *shape), atol=1e-5)


def scales(count):
    return RANDOM.uniform(0.002, 0.006, count)


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("asymmetric", [False, True])
def test_hybrid_fully_connected(asymmetric, count):
    model = Model()
    inputs = [
        model.input("float32", (2, 2, 16)),
        model.constant(codes(6, 16), scale=scales(count)),
        weights(model, 6),
    ]
    chosen = options(
        "FullyConnected",
        fusedActivationFunction=RELU6,
        keepNumDims=True,
        asymmetricQuantizeInputs=asymmetric,
    )
    model.op("FULLY_CONNECTED", inputs, None, chosen)
    rows = np.stack([f(16), np.zeros(16, np.float32), abs(f(16)), -abs(f(16))])
    agrees(model, rows.reshape(2, 2, 16), atol=1e-6)


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("turned", [False, True])
def test_hybrid_matmul(turned, asymmetric):
    model = Model()
    left, right = ((2, 7, 3), (5, 7)) if turned else ((2, 3, 7), (7, 5))
    chosen = options("BatchMatMul", adjX=turned, adjY=turned, asymmetricQuantizeInputs=asymmetric)
    model.op(
        "BATCH_MATMUL",
        [model.input("float32", left), weights(model, *right, hybrid=True)],
        None,
        chosen,
    )
    agrees(model, f(*left), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "kind", "shape", "count"),
    [
        ("CONV_2D", "Conv2D", (6, 3, 3, 4), 1),
        ("CONV_2D", "Conv2D", (6, 3, 3, 4), 6),
        ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 3, 3, 4), 4),
        ("TRANSPOSE_CONV", "TransposeConv", (6, 3, 3, 4), 6),
    ],
)
def test_hybrid_convolution(name, kind, shape, count):
    model = Model()
    axis = 3 if shape[0] == 1 else 0
    x = model.input("float32", (2, 5, 5, 4))
    filters = model.constant(codes(*shape), scale=scales(count), axis=axis)
    inputs = (
        [model.constant([2, 10, 10, 6]), filters, x] if name == "TRANSPOSE_CONV" else [x, filters]
    )
    chosen = options(kind, strideH=2, strideW=2)
    chosen.depthMultiplier = 1
    model.op(name, [*inputs, weights(model, shape[axis])], None, chosen)
    agrees(model, f(2, 5, 5, 4) * np.float32([1, 3]).reshape(2, 1, 1, 1), atol=1e-5)


def test_packed_weights():
    model = Model()
    values = codes(15, most=7).astype(np.uint8) & 15
    packed = np.append(values, np.uint8(0)).reshape(-1, 2) @ np.uint8([1, 16])
    inputs = [
        model.input("int8", (2, 5), 0.1, 3),
        model.constant(packed, "int4", (3, 5), scale=0.2),
        -1,
    ]
    model.op("FULLY_CONNECTED", inputs, model.tensor("int8", scale=0.3), options("FullyConnected"))
    agrees(model, codes(2, 5))


def sparse_model(segments=(0, 1, 1, 3), indices=(1, 0, 1)):
    """Three rows of two blocks of 1 by 2."""
    level, listed = schema.DimensionMetadataT, schema.SparseIndexVector
    levels = [
        level(0, 3),
        level(
            1,
            0,
            listed.Uint8Vector,
            schema.Uint8VectorT(list(segments)),
            listed.Int32Vector,
            schema.Int32VectorT(list(indices)),
        ),
        level(0, 2),
    ]
    model = Model()
    stored = model.constant(
        f(6), shape=(3, 4), sparsity=schema.SparsityParametersT([0, 1, 2], [1], levels)
    )
    model.op("ADD", [model.input("float32", (3, 4)), model.op("DENSIFY", [stored])])
    return model


def test_sparse_weights():
    agrees(sparse_model(), f(3, 4))


@pytest.mark.parametrize(
    "damage",
    [
        {"segments": (0, 2, 1, 3)},
        {"segments": (0, 1)},
        {"indices": (1, 0, 2)},
        {"segments": (0, 2, 2, 4), "indices": (0, 1, 0, 1)},
    ],
)
def test_a_damaged_sparse_tensor_is_refused(damage):
    with pytest.raises(tilesim.InputError, match="do not fit its shape"):
        tilesim.run(sparse_model(**damage).save())


def counting_loop(limit):
    """It squares its data and adds the counter."""
    model = Model()
    test, body = model.subgraph(), model.subgraph()
    count, _ = test.input("int32"), test.input("float32", (3,))
    test.op("LESS", [count, test.constant(limit)], test.tensor("bool"))
    count, x = body.input("int32"), body.input("float32", (3,))
    y = body.op(
        "ADD",
        [body.op("MUL", [x, body.constant(f(3))]), body.op("CAST", [count])],
        body.tensor(shape=(3,)),
    )
    body.graph.outputs = [body.op("ADD", [count, body.constant(1)], body.tensor("int32")), y]
    chosen = options("While", condSubgraphIndex=test.index, bodySubgraphIndex=body.index)
    inputs = [model.constant(0), model.input("float32", (3,))]
    model.op("WHILE", inputs, [model.tensor("int32"), model.tensor(shape=(3,))], chosen)
    return model


@pytest.mark.parametrize("limit", [0, 1, 5])
def test_a_loop_that_constants_decide(limit):
    agrees(counting_loop(limit), f(3))


def branching(condition_of):
    model = Model()
    branches = [model.subgraph(), model.subgraph()]
    for branch, name in zip(branches, ("ABS", "NEG"), strict=True):
        branch.op(name, [branch.input("float32", (3,))], branch.tensor(shape=(3,)))
    x = model.input("float32", (3,))
    condition = model.op("GREATER", condition_of(model, x), model.tensor("bool", (1,)))
    model.op(
        "IF",
        [condition, x],
        model.tensor(shape=(3,)),
        options("If", thenSubgraphIndex=1, elseSubgraphIndex=2),
    )
    return model


@pytest.mark.parametrize("limit", [2, 3])
def test_a_branch_that_a_shape_decides(limit):
    def condition_of(model, x):
        length = model.op("SHAPE", [x], model.tensor("int32", (1,)), options("Shape", outType=2))
        return [length, model.constant([limit])]

    agrees(branching(condition_of), f(3))


def test_a_branch_that_data_decides_is_refused():
    model = branching(lambda model, _: [model.input("float32", (1,)), model.constant(f(1))])
    with pytest.raises(tilesim.InputError, match="IF at .*: its condition depends on data"):
        tilesim.run(model.save())


def test_a_subgraph_that_calls_itself_is_refused():
    model = Model()
    chosen = options("If", thenSubgraphIndex=0, elseSubgraphIndex=0)
    model.op("IF", [model.constant(np.array([True])), model.input("float32", (3,))], None, chosen)
    with pytest.raises(tilesim.InputError, match="it does not end"):
        tilesim.run(model.save())


INDICES = np.int32([[2, 0], [-1, 3]])
TABLE = f(4, 3)


@pytest.mark.parametrize(
    ("name", "inputs", "constants", "kind", "chosen"),
    [
        ("ADD_N", [f(2, 3), f(2, 3), f(2, 3)], [], "float32", None),
        ("BROADCAST_ARGS", [np.int32([3, 1]), np.int32([2, 1, 4])], [], "int32", None),
        ("COS", [f(7)], [], "float32", None),
        ("CUMSUM", [f(2, 7)], [1], "float32", options("Cumsum", exclusive=True, reverse=True)),
        (
            "DYNAMIC_UPDATE_SLICE",
            [f(4, 5, 2), f(2, 2, 2), np.int32([3, 1, 0])],
            [],
            "float32",
            None,
        ),
        ("EMBEDDING_LOOKUP", [np.int32([3, 0, 3])], [TABLE], "float32", None),
        ("FILL", [np.int32([2, 3]), f()], [], "float32", None),
        ("ONE_HOT", [INDICES], [3, f(), f()], "float32", options("OneHot", axis=1)),
        ("RANGE", [np.int32(7), np.int32(-2), np.int32(-3)], [], "int32", None),
        ("RANK", [f(2, 3)], [], "int32", None),
        ("REDUCE_ALL", [INDICES >= 0], [[1]], "bool", options("Reducer")),
        ("REDUCE_ANY", [INDICES < 0], [[0]], "bool", options("Reducer", keepDims=True)),
        ("REDUCE_PROD", [f(3, 2, 5)], [[0, 2]], "float32", options("Reducer")),
        ("SIN", [f(7)], [], "float32", None),
        ("ZEROS_LIKE", [f(2, 3)], [], "float32", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_operator_of_plain_numbers(name, inputs, constants, kind, chosen):
    model = Model()
    operands = [model.input(array.dtype.name, array.shape) for array in inputs]
    model.op(
        name, operands + [model.constant(one) for one in constants], model.tensor(kind), chosen
    )
    agrees(model, *map(np.asarray, inputs), atol=1e-6)


def test_top_k_of_codes():
    model = Model()
    results = [model.tensor("int8", scale=0.1), model.tensor("int32")]
    model.op("TOPK_V2", [model.input("int8", (2, 30), 0.1), model.constant(4)], results)
    agrees(model, codes(2, 30, most=9))


@pytest.mark.parametrize("kind", ["int8", "int16"])
@pytest.mark.parametrize(
    "name",
    [
        "SQRT",
        "NEG",
        "GELU",
        "DIV",
        "FLOOR_DIV",
        "FLOOR_MOD",
        "PRELU",
        "GREATER",
        "LESS_EQUAL",
        "NOT_EQUAL",
    ],
)
def test_an_operator_of_codes(name, kind):
    model = Model()
    step, zero = (0.037, 3) if kind == "int8" else (0.00037, 0)
    x = np.arange(zero if name == "SQRT" else 1 + np.iinfo(kind).min, np.iinfo(kind).max + 1)
    inputs = [x.astype(kind)]
    if name not in ("SQRT", "NEG", "GELU"):
        other = RANDOM.permutation(np.where(x == 0, 1, x))
        if name == "DIV":  # LiteRT shifts by more than 31 bits for a quotient near 0
            other[abs(x - zero) < 9] = 1
        inputs.append(
            (other // 256).astype("int8")
            if (name, kind) == ("PRELU", "int16")
            else other.astype(kind)
        )
    operands = [
        model.input(one.dtype.name, x.shape, step * (1 + i / 3), zero * (1 - i))
        for i, one in enumerate(inputs)
    ]
    compares = name in ("GREATER", "LESS_EQUAL", "NOT_EQUAL")
    model.op(
        name,
        operands,
        model.tensor("bool") if compares else model.tensor(kind, scale=step * 0.83, zero=-zero),
    )
    agrees(model, *inputs)
