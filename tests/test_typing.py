"""What people type: slips get a suggestion, quantities are read in their usual forms, and doubt is refused."""

import re
import shlex

import pytest

from harness import SOURCE, environment, program_environment, reeftrace, trace

TRACE = SOURCE / "examples/jacobi-gpu-trace"
COMMANDS = ["run", "analyze", "diff", "export", "open", "pack", "check", "doctor"]


def test_help_lists_every_command():
    assert re.findall(r"^  (\w+)  ", reeftrace("--help").stdout, re.M) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_examples_use_options_that_exist(command):
    text = reeftrace(command, "--help", env=environment(LC_ALL="C")).stdout
    assert text.isascii() and text == reeftrace("help", command).stdout == reeftrace(command, "-h").stdout
    options, examples = text.split("\nExamples:\n")
    assert len(examples.splitlines()) >= 2
    for example in examples.splitlines():
        ours = example.split(f"reeftrace {command} ")[1].split("-- ")[0]
        assert all(re.search(f" {word}[ ,=]", options) for word in shlex.split(ours) if word[0] == "-")


@pytest.mark.parametrize("typed, meant", [
    ("analyse t", "analyze"), ("Export t", "export"), ("docter", "doctor"), ("version", "--version"),
    ("help anlayze", "analyze"), ("analyze t --formt json", "--format"), ("analyze t -format=json", "--format"),
    ("run --sample_rate 5 true", "--sample-rate"), ("run --sample 5 true", "--sample-rate"),
    ("run --maxsize=1G true", "--max-size"), ("export t --rank 0", "--ranks"), ("check t --hlep", "--help"),
    ("analyze t --table kernel", "kernels"), ("analyze t --table flows,hotspot", "hotspots"),
    ("diff t t --table region", "regions"), ("analyze t --format JSON", "json"), ("export t --to perfeto", "perfetto"),
    ("run --gpu lihgt true", "light"), ("run --gpu-graphs node true", "nodes"), ("run --keep lats true", "last"),
    ("frobnicate", None), ("analyze t --colour", None), ("analyze t --format xml", None), ("run --gp x true", "--gpu"),
])
def test_suggestions(tmp_path, typed, meant):
    [line] = reeftrace(*typed.split(), status=2, cwd=tmp_path).stderr.splitlines()
    assert re.findall(r"did you mean (\S+)\?", line) == ([meant] if meant else [])


def test_misspelt_variables(folder):
    meant = {"REEFTRACE_MAXSIZE": "MAX_SIZE", "REEFTRACE_OUTPUT": "DIR", "reeftrace_force": "FORCE",
             "REFTRACE_DELAY": "DELAY", "REEFTRACE_DEBUG_DIR": "DEBUG_DIRS", "REEFTRACE_GPUS": "GPU"}
    harmless = ["REEFTRACE_ROOT", "REEFTRACE_HOME", "REEFTRACE_LIB", "REEFTRACE_VERSION", "REEFTRACE_TEST_BUILD",
                "REEFTRACE_MPI", "REEFTRACE_DEBUG_DIRS", "REEFTRACE_GPU_STALLS", "REEFTRACE_", "REEFTRACE", "R"]
    variables = dict.fromkeys([*meant, *harmless], 0)
    expected = [f"reeftrace: {typed} has no effect: did you mean REEFTRACE_{name}?" for typed, name in meant.items()]
    assert trace(folder, "true", env=program_environment(**variables)).job.stderr.splitlines() == expected
    assert reeftrace("check", folder, env=environment(**variables)).stderr.splitlines() == expected


def exported(tmp_path, *options, status=0):
    return reeftrace("export", TRACE, "--to", "perfetto", "-o", "out", "--force", "--no-markers", *options,
                     status=status, cwd=tmp_path).stderr


@pytest.mark.parametrize("usual, others", [
    ("--until 600ms", ["--until 0.6s", "--until '600 ms'", "--until 600 ms", "--until=600 msec", "--until .6sec",
                       "--until 600000µs", "--until 600000μs", "--until 0.01min", "--until 0:00:00.6",
                       "--until '0.6 seconds'", "--until 0m0.6s", "--until 0.5s100ms", "--until '600MS\r'"]),
    ("--ranks 0,1,3", ["--ranks 0-1,3", "--ranks '3, 0 - 1'", "--ranks '0 1 3'", "--ranks [0-1,3]", "--ranks 0–1,3",
                       "--ranks '0\n1\n3\n'", "--ranks 3 --ranks 0-1"]),
])
def test_forms_of_one_view(tmp_path, usual, others):
    def content(options):
        exported(tmp_path, *shlex.split(options))
        return (tmp_path / "out").read_bytes()
    expected = content(usual)
    assert expected != content("") and [form for form in others if content(form) != expected] == []


@pytest.mark.parametrize("size, forms", [
    ("500 MB", ["500M", "500MB", "500mb", "0.5G", "'500 MB'", "500 MB", "500000000", "'500000000 bytes'"]),
    ("537 MB", ["0.5GiB", "512Mi", "512 MiB"]),
])
def test_sizes(tmp_path, size, forms):
    for form in forms:
        assert f"fits into {size}" in exported(tmp_path, "--max-size", *shlex.split(form)), form


@pytest.mark.parametrize("option, value, reason", [
    ("--delay", "5m", "minutes or milliseconds"), ("--delay", "1:30", "or minutes and seconds"),
    ("--delay", "5", "with its unit"), ("--delay", "1h30", "with its unit"), ("--delay", "0:61:00", "with its unit"),
    ("--delay", "1,500s", "decimals or thousands"), ("--max-size", "1.5", "needs its unit"),
    ("--max-size", "500", "counts bytes"), ("--max-size", "1G5", "such as"), ("--max-size", "99999999T", "too large"),
    ("--ranks", "0:4", "include its end"), ("--ranks", "0..4", "include its end"), ("--ranks", "1,024", "thousands"),
    ("--sample-rate", "0.5", "whole number"), ("--sample-rate", "5ms", "for each second"),
])
def test_doubt_is_refused_with_the_reason(tmp_path, option, value, reason):
    [line] = reeftrace("run", option, value, "true", status=2, cwd=tmp_path).stderr.splitlines()
    assert f"{option} {value}: " in line and reason in line


def test_run_takes_a_unit_as_a_word_but_never_the_command(folder, tmp_path):
    result = trace(folder, "true", options=["--duration", "20", "min", "--sample-rate", "1kHz"])
    assert {row["name"]: row["value"] for row in result["setup"]}["REEFTRACE_DURATION"] == "20 min"
    (tmp_path / "s").write_text("#!/bin/sh\necho \"$@\"")
    (tmp_path / "s").chmod(0o755)
    job = reeftrace("run", "-o", "other", "--delay", "0", "s", "--delay", "1", "ms", "-j4", cwd=tmp_path,
                    env=program_environment(PATH=f"{tmp_path}:/usr/bin:/bin"))
    assert job.stdout == "--delay 1 ms -j4\n"
