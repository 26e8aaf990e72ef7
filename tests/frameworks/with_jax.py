"""Trains a perceptron in JAX. With --profile it prints what jax.profiler saw."""

import glob
import json
import os
import re
import sys
import tempfile

# Trying kernels out against the clock would differ from run to run.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax  # noqa: E402
import numpy  # noqa: E402

WIDTH = 2048
STEPS = 300


def loss(weights, batch):
    values = batch
    for layer in weights:
        values = jax.numpy.tanh(values @ layer)
    return ((values - batch) ** 2).mean()


@jax.jit
def step(weights, batch):
    value, slopes = jax.value_and_grad(loss)(weights, batch)
    return value, [layer - 0.1 * slope for layer, slope in zip(weights, slopes)]


def work():
    random = numpy.random.default_rng(0)
    weights = [jax.device_put(random.standard_normal((WIDTH, WIDTH), numpy.float32) / 50) for _ in range(4)]
    batch = jax.device_put(random.standard_normal((WIDTH, WIDTH), numpy.float32))
    for _ in range(STEPS):
        value, weights = step(weights, batch)
    return float(value)


def profile():
    with tempfile.TemporaryDirectory() as scratch:
        with jax.profiler.trace(scratch):
            work()
        data = jax.profiler.ProfileData.from_file(glob.glob(f"{scratch}/**/*.xplane.pb", recursive=True)[0])
    events = [(event.name, dict(event.stats)) for plane in data.planes if plane.name.startswith("/device:GPU")
              for line in plane.lines if line.name.startswith("Stream") for event in line.events]
    return {"kernels": [name for name, stats in events if "kernel_details" in stats],
            "copies": [int(re.search(r"size:(\d+)", stats["memcpy_details"])[1])
                       for _, stats in events if "memcpy_details" in stats]}


if __name__ == "__main__":
    print(json.dumps(profile()) if "--profile" in sys.argv else work())
