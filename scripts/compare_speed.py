"""Compare the CPU time of a cold `tilesim run` with an inference of TFLite's reference kernels.

pip install tensorflow-cpu==2.19.1
python scripts/compare_speed.py MODEL.tflite INPUT.npy
"""

import argparse
import resource
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import tensorflow as tf


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("input", type=Path)
    parser.add_argument("--tilesim", type=Path, default=Path("build/bin/tilesim"))
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()

    interpreter = tf.lite.Interpreter(
        str(options.model),
        num_threads=1,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    command = [options.tilesim, "run", options.model, "-i", options.input]

    # The two take turns, so that a busy spell of the host slows both.
    ours, theirs = [], []
    for _ in range(options.repeats):
        before = children_seconds()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        ours.append(children_seconds() - before)

        interpreter.set_tensor(source, np.load(options.input))
        before = time.process_time()
        interpreter.invoke()
        theirs.append(time.process_time() - before)

    cold, reference = statistics.median(ours), statistics.median(theirs)
    print(f"cold tilesim run:        {1000 * cold:7.1f} ms")
    print(f"one reference inference: {1000 * reference:7.1f} ms")
    print(f"ratio:                   {cold / reference:7.2f}")


if __name__ == "__main__":
    main()
