"""Traces from bench/generator, whose options say what is planted in them."""

import csv
import io

from harness import Trace, built, run


def generate(folder, **options):
    """`no_collectives=True` stands for --no-collectives, and `ranks=8` for --ranks=8."""
    words = [f"--{name.replace('_', '-')}{'' if value is True else f'={value}'}" for name, value in options.items()]
    return Trace(folder, run(built("bench/generator/generate"), folder, *words))


def planted_clocks(trace):
    """Offset in ns and drift in ppm, by host."""
    return {row["host"]: (int(row["offset_ns"]), float(row["drift_ppm"]))
            for row in csv.DictReader(io.StringIO(trace.job.stdout))}
