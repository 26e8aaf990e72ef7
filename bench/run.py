#!/usr/bin/env python3
"""Measures reeftrace beside its peers, and holds the figures against the targets."""

import argparse
import sys
from collections.abc import Callable

import collector
import exports
import gpu
import page
from contenders import Unavailable

OTHERS: dict[str, Callable[[int], bool]] = {
    "launch": gpu.launch, "graphs": gpu.graphs, "torch": gpu.torch, "endurance": gpu.endurance,
    "exports": exports.formats_and_views,
    "page-ranks": page.many_ranks, "page-events": page.many_events, "page-exact": page.every_call}
NAMES = [*collector.BENCHMARKS, *OTHERS]


def measure(name: str, effort: collector.Effort) -> bool:
    if name in OTHERS:
        print(f"{name}: {OTHERS[name].__doc__}", flush=True)
        return OTHERS[name](effort.rounds)
    benchmark, _ = collector.BENCHMARKS[name]
    print(f"{name}: {benchmark.__doc__}", flush=True)
    return benchmark(effort)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)} (default: all)")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each contender (default: 7)")
    parser.add_argument("--minutes", type=float,
                        help=f"take as many rounds as fit in about this time; for {', '.join(collector.BENCHMARKS)}")
    arguments = parser.parse_args()
    choices = NAMES if arguments.minutes is None else list(collector.BENCHMARKS)
    names = arguments.names or choices
    if arguments.rounds < 1 or not set(names) <= set(choices):
        parser.error(f"choose from {', '.join(choices)}, and at least one round")
    met = True
    for name in names:
        effort = collector.Effort(arguments.rounds)
        if arguments.minutes is not None:
            shares = {each: collector.BENCHMARKS[each][1] for each in names}
            effort.seconds = 60 * arguments.minutes * shares[name] / sum(shares.values())
        try:
            met &= measure(name, effort)
        except Unavailable as reason:
            print(f"  skipped: {reason}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
