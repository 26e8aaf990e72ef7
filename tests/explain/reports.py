"""What the tests of waits and advice ask of a report."""

import json

from harness import reeftrace


def analyze(trace, *options):
    return json.loads(reeftrace("analyze", trace.path, "--format", "json", *options).stdout)


def total(rows, key, **wanted):
    return sum(row[key] for row in rows if all(row[name] == value for name, value in wanted.items()))


def waits(trace):
    rows = trace.rows("waits", "kind", "rank", "region", "cause_rank", "cause")
    return {key: row["wait_ns"] for key, row in rows.items()}


def path(trace):
    return {key: row["path_ns"] for key, row in trace.rows("critical_path", "rank", "name", "on").items()}


def estimates(trace, *changes):
    options = [word for change in changes for word in ("--what-if", change)]
    return [row["estimate_ns"] for row in analyze(trace, "--table", "what_if", *options)["what_if"]]


def savings(trace):
    """The largest of each rule."""
    return {row["rule"]: row["saving_ns"] for row in reversed(trace["advice"])}
