"""Train and quantize the example network, and store an input with TensorFlow Lite's answer.

The network tells a disc, a square, a cross and a ring apart in noisy 24 x 24 pictures that this
script draws. It is small, and has the layers of a real one: convolution, a depthwise block with a
residual connection, pooling, a mean, a dense layer and softmax.

    pip install tensorflow-cpu==2.19.1
    python examples/shapes/make_model.py
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

SIZE = 24
CLASSES = ("disc", "square", "cross", "ring")
FOLDER = Path(__file__).parent

Pictures = NDArray[np.float32]


def draw(kind: int, random: np.random.Generator) -> Pictures:
    radius = random.uniform(5, 8)
    centre = random.uniform(radius, SIZE - radius, size=(2, 1, 1))
    y, x = np.abs(np.indices((SIZE, SIZE)) - centre) / radius
    distance, box = np.hypot(x, y), np.maximum(x, y)
    masks = (
        distance < 1,
        box < 0.9,
        (box < 1) & (np.minimum(x, y) < 0.25),
        (distance < 1) & (distance > 0.6),
    )
    picture = masks[kind][..., None] * random.uniform(0.4, 1, size=3)
    return np.asarray(picture + random.normal(0, 0.05, picture.shape), np.float32)


def network() -> tf.keras.Model:
    layers = tf.keras.layers
    picture = tf.keras.Input((SIZE, SIZE, 3), name="picture")
    stem = layers.Conv2D(16, 3, padding="same", activation="relu", name="stem")(picture)
    stem = layers.MaxPool2D(name="pool")(stem)
    block = layers.DepthwiseConv2D(3, padding="same", activation="relu6", name="depthwise")(stem)
    block = layers.Conv2D(16, 1, name="pointwise")(block)
    block = layers.Add(name="residual")([stem, block])
    head = layers.Conv2D(32, 3, strides=2, activation="relu", name="head")(block)
    head = layers.GlobalAveragePooling2D(name="mean")(head)
    scores = layers.Dense(len(CLASSES), activation="softmax", name="classes")(head)
    return tf.keras.Model(picture, scores, name="shapes")


def quantize(model: tf.keras.Model, pictures: Pictures) -> bytes:
    def samples() -> Iterator[list[Pictures]]:
        return ([picture[None]] for picture in pictures[:200])

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def store_case(model: bytes, picture: Pictures) -> None:
    interpreter = tf.lite.Interpreter(
        model_content=model,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = source["quantization"]
    codes = np.clip(np.round(picture[None] / scale) + zero_point, -128, 127).astype(np.int8)
    interpreter.set_tensor(source["index"], codes)
    interpreter.invoke()

    (FOLDER / "model.tflite").write_bytes(model)
    np.save(FOLDER / "input_0.npy", codes)
    np.save(FOLDER / "output_0.npy", interpreter.get_tensor(result["index"]))
    case = {
        "model": "model.tflite",
        "oracle": f"TensorFlow Lite {tf.__version__} reference kernels",
        "note": f"The input is a square. The classes are {', '.join(CLASSES)}.",
    }
    (FOLDER / "case.json").write_text(json.dumps(case, indent=2) + "\n")


def store_labelled_pictures(model: bytes) -> None:
    """Pictures that training never saw, as one batch, for measuring accuracy."""
    (source,) = tf.lite.Interpreter(model_content=model).get_input_details()
    scale, zero_point = source["quantization"]
    random = np.random.default_rng(2)
    labels = np.arange(32) % len(CLASSES)
    pictures = np.stack([draw(label, random) for label in labels])
    codes = np.clip(np.round(pictures / scale) + zero_point, -128, 127).astype(np.int8)
    np.save(FOLDER / "pictures.npy", codes)
    (FOLDER / "labels.txt").write_text("".join(f"{label}\n" for label in labels))


def main() -> None:
    tf.keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    labels = np.arange(2000) % len(CLASSES)
    pictures = np.stack([draw(label, random) for label in labels])
    model = network()
    model.compile(
        tf.keras.optimizers.Adam(0.003), "sparse_categorical_crossentropy", metrics=["acc"]
    )
    model.fit(pictures, labels, epochs=8, validation_split=0.1, verbose=2)
    quantized = quantize(model, pictures)
    store_case(quantized, draw(CLASSES.index("square"), random))
    store_labelled_pictures(quantized)


if __name__ == "__main__":
    main()
