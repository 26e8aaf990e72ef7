"""Under mpirun, any number of processes gives what one gives, and each reads only its share."""

import json
import re
import shutil
import sys

import pytest

from crew.launch import launcher, shared
from generated import generate
from harness import (BUILD, REEFTRACE, SOURCE, built, environment, installed, open_mpi, program_environment,
                     reeftrace, run, trace)

RANKS = 6
ANCHOR_ID_BYTES = 8
ANCHOR_TAIL = 19


def contents(path):
    """Of a file or a folder's files. libotf2 draws an id for each anchor, near its end."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    assert files
    found = {str(file.relative_to(path)): file.read_bytes() for file in files}
    if "traces.otf2" in found:
        anchor = found["traces.otf2"]
        found["traces.otf2"] = anchor[:-ANCHOR_TAIL] + anchor[-ANCHOR_TAIL + ANCHOR_ID_BYTES:]
    return found


def our_lines(job):
    return [line for line in job.stderr.splitlines() if line.startswith("reeftrace:")]


def assert_writes_the_same(tmp_path, processes, *arguments, library="mpich"):
    output = tmp_path / "out"
    alone = reeftrace(*arguments, "-o", output, "-j", 1)
    expected = contents(output)
    output.rename(tmp_path / "alone")
    together = shared(processes, *arguments, "-o", output, "-j", 2, library=library)
    assert contents(output) == expected
    assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    generate(folder / "ours", ranks=RANKS, per_node=2, steps=60, gpu=True, offset="2s", drift=100)
    reeftrace("export", folder / "ours", "-o", folder / "plain", "--no-markers")
    reeftrace("pack", folder / "plain", "-o", folder / "packed")
    generate(folder / "long", ranks=4, steps=3000)
    generate(folder / "wide", ranks=600, steps=12, offset="2s", drift=100)
    reeftrace("export", folder / "wide", "-o", folder / "wide-plain", "--no-markers")
    trace(folder / "sampled", built("examples/jacobi/jacobi-cpu"), 512, 150, launcher=open_mpi(3),
          options=["--sample-rate", 1000])
    # The payload of each rank's last frame fails its checksum, which only reading it shows.
    for events in shutil.copytree(folder / "sampled", folder / "damaged").glob("processes/*/*.events"):
        content = bytearray(events.read_bytes())
        content[-1] ^= 1
        events.write_bytes(content)
    # Those that have not ended keep their last events in the live file.
    trace(folder / "killed", "sh", "-c", f"{sys.executable} -c 'sum(range(3000000))'; kill -9 $$", status=None,
          env=program_environment())
    shutil.copytree(SOURCE / "examples" / "jacobi-gpu-trace", folder / "gpu")
    return folder


@pytest.mark.parametrize("library, processes", [("openmpi", 3), ("mpich", 1), ("mpich", 5)])
def test_parcels_arrive_whole_and_in_order(library, processes):
    job = run(*launcher(library, processes), built("tests/crew/parcels"), BUILD / f"cli/libreeftrace-{library}.so")
    assert job.stdout == f"{processes} members\n"


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_a_failure_amid_messages_ends_all(library):
    job = run(*launcher(library, 4), built("tests/crew/parcels"), BUILD / f"cli/libreeftrace-{library}.so", 2, status=2)
    assert (job.stdout, job.stderr.count("failed amid the questions")) == ("", 1)


@pytest.mark.parametrize("name, library, processes, options", [
    ("ours", "openmpi", 1, "--no-markers"),
    ("ours", "openmpi", 2, "--no-markers"),
    ("ours", "mpich", RANKS + 1, "--no-markers"),
    ("wide", "mpich", 2, "--no-markers"),
    ("sampled", "mpich", 3, "--no-markers"),
    ("killed", "mpich", 2, "--no-markers"),
    ("gpu", "mpich", 3, "--no-markers"),
    ("ours", "mpich", 3, "--no-markers --ranks 1-4 --from 10ms --until 30ms"),
    ("long", "mpich", 2, "--no-markers --to perfetto --from 2500ms --until 2600ms"),
    ("plain", "mpich", 2, "--no-markers --ranks 2-5 --until 30ms"),
    ("packed", "mpich", 3, "--no-markers --to perfetto"),
    ("sampled", "mpich", 2, "--no-markers --to perfetto"),
    ("killed", "mpich", 2, "--no-markers --to perfetto"),
    ("sampled", "mpich", 3, "--to folded"),
    ("sampled", "mpich", 2, "--to llvm-profile"),
    ("damaged", "mpich", 3, ""),
    ("damaged", "mpich", 3, "--to folded"),
    ("wide-plain", "mpich", 3, ""),
    ("ours", "mpich", 3, ""),
    ("ours", "mpich", 2, "--max-size 200K"),
])
def test_export_is_that_of_one_process(traces, tmp_path, name, library, processes, options):
    assert_writes_the_same(tmp_path, processes, "export", traces / name, *options.split(), library=library)


@pytest.mark.parametrize("name, processes", [("wide-plain", 2), ("plain", 3), ("sampled", 2)])
def test_pack_is_that_of_one_process(traces, tmp_path, name, processes):
    assert_writes_the_same(tmp_path, processes, "pack", traces / name)


@pytest.mark.parametrize("name, library, processes, form", [
    ("ours", "openmpi", 2, "json"),
    ("ours", "mpich", RANKS + 1, "text"),
    ("plain", "mpich", 2, "json"),
    ("packed", "mpich", 3, "json"),
    ("wide", "mpich", 2, "json"),
    ("long", "mpich", 3, "json"),
    ("sampled", "mpich", 3, "json"),
    ("killed", "mpich", 2, "json"),
    ("gpu", "mpich", 3, "html"),
])
def test_analysis_is_that_of_one_process(traces, tmp_path, name, library, processes, form):
    assert_writes_the_same(tmp_path, processes, "analyze", traces / name, "--format", form, library=library)


@pytest.mark.parametrize("tables", ["losses", "regions"])
def test_damage_is_counted_once(traces, tables):
    report = json.loads(shared(3, "analyze", traces / "damaged", "--format", "json", "--table", tables).stdout)
    counts = {row["rank"]: row["count"] for row in report["losses"] if row["kind"] == "damaged_frames"}
    assert counts == {0: 1, 1: 1, 2: 1}


def test_diff_is_that_of_one_process(traces, tmp_path):
    assert_writes_the_same(tmp_path, 2, "diff", traces / "ours", traces / "packed")


def test_check_gives_one_verdict_and_its_status(traces):
    assert shared(3, "check", traces / "packed").stdout == "The trace is complete.\n"
    alone = reeftrace("check", traces / "killed", status=1)
    assert shared(2, "check", traces / "killed", status=1).stdout == alone.stdout


def opened_by_each(tmp_path, processes, suffix, *arguments):
    """The files with that suffix that each process opens for reading."""
    script = f'exec {installed("strace")} -f -e trace=openat -o "{tmp_path}/calls.$PMI_RANK" "$@"'
    run(*launcher("mpich", processes), "sh", "-c", script, "sh", REEFTRACE, *arguments,
        env=environment(ASAN_OPTIONS="detect_leaks=0"))
    return [set(re.findall(rf'"([^"]*{suffix})", O_RDONLY', (tmp_path / f"calls.{member}").read_text()))
            for member in range(processes)]


@pytest.mark.parametrize("name, suffix", [("ours", r"\.events"), ("plain", r"/\d+\.def"), ("plain", r"\.evt")])
def test_each_reads_only_its_share_of_an_analysis(traces, tmp_path, name, suffix):
    shares = opened_by_each(tmp_path, 3, suffix, "analyze", traces / name)
    assert len(set(map(len, shares))) == 1 and sum(map(len, shares)) == len(set.union(*shares)) >= RANKS


def test_each_reads_only_its_share_of_an_export(traces, tmp_path):
    shares = opened_by_each(tmp_path, 3, r"\.events", "export", traces / "ours", "-o", tmp_path / "out", "--no-markers")
    assert [len(share) for share in shares] == [2, 2, 2] and len(set.union(*shares)) == RANKS


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_a_failure_in_all_gives_one_message(tmp_path, library):
    job = shared(3, "analyze", tmp_path / "missing", "-o", tmp_path / "report", library=library, status=2)
    assert our_lines(job) == [f"reeftrace: {tmp_path}/missing: cannot open the trace: No such file or directory"]
    assert list(tmp_path.iterdir()) == []


def test_a_failure_in_the_first_alone_ends_all(traces, tmp_path):
    (tmp_path / "report").write_text("older")
    for _ in range(60):  # One thread prints the message while another flushes all streams.
        job = shared(3, "analyze", traces / "ours", "-o", tmp_path / "report", status=2)
        assert job.stderr == f"reeftrace: {tmp_path}/report: exists already; add --force to replace it\n"
    assert (tmp_path / "report").read_text() == "older"


def test_a_failure_in_the_last_alone_leaves_no_output(traces, tmp_path):
    """It works in another folder, as if its node had not mounted the output's file system."""
    for name in "first", "last":
        (tmp_path / name).mkdir()
    script = 'cd "$([ "$PMI_RANK" = 2 ] && echo last || echo first)" && exec "$@"'
    job = run(*launcher("mpich", 3), "sh", "-c", script, "sh", REEFTRACE, "export", traces / "ours", "-o", "out",
              "--no-markers", cwd=tmp_path, status=2)
    assert re.fullmatch(r"reeftrace: out/.*\.evt: cannot write: No such file or directory\n", job.stderr)
    assert list(tmp_path.glob("*/*")) == []


def test_a_child_of_a_rank_works_alone(traces):
    """It has the launcher's variables, and no partners."""
    script = f'[ "$PMI_RANK" = 0 ] || "{REEFTRACE}" check "{traces}/ours"; true'
    assert run(*launcher("mpich", 2), "sh", "-c", script).stdout == "The trace is complete.\n"
    in_batch_job = environment(OMPI_COMM_WORLD_SIZE=4, OMPI_COMM_WORLD_RANK=1, SLURM_STEP_NUM_TASKS=4, SLURM_PROCID=1)
    assert reeftrace("check", traces / "ours", env=in_batch_job).stdout == "The trace is complete.\n"


@pytest.mark.parametrize("choice, in_script, reports", [("1", True, 1), ("", True, 2), ("0", False, 2)])
def test_the_variable_decides(traces, tmp_path, choice, in_script, reports):
    command = [REEFTRACE, "export", traces / "ours", "--no-markers", "--to", "perfetto", "-o", "/dev/null"]
    if in_script:
        command = ["sh", "-c", " ".join(map(str, command)) + "; true"]
    job = run(*launcher("mpich", 2), *command, env=environment(REEFTRACE_MPI=choice))
    assert job.stderr.count("Wrote") == reports


@pytest.mark.parametrize("module", [None, b"whose library is gone"])
def test_without_mpi_the_command_starts_and_the_first_works_alone(traces, tmp_path, module):
    assert "mpi" not in run(installed("ldd"), REEFTRACE).stdout
    command = shutil.copy(REEFTRACE, tmp_path)
    if module:
        (tmp_path / "libreeftrace-mpich.so").write_bytes(module)
    job = run(*launcher("mpich", 2), command, "check", traces / "ours")
    assert job.stdout == "The trace is complete.\n"
    assert re.fullmatch(r"reeftrace: the first process works alone: .*libreeftrace-mpich.so.*\n", job.stderr)


def test_tables_are_not_written_line_by_line(traces, tmp_path):
    """Open MPI gives a process a terminal for its output, and passes on each piece by itself."""
    job = run(*open_mpi(1), installed("strace"), "-o", tmp_path / "log", "-E", "LSAN_OPTIONS=detect_leaks=0", "-e",
              "trace=write", REEFTRACE, "analyze", traces / "wide", "--format", "json", env=program_environment())
    assert 0 < (tmp_path / "log").read_text().count("write(1,") < len(job.stdout.splitlines()) / 10
