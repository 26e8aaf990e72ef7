"""A call that the file system fails once changes no result: it is the same, or there is one line and no output."""

import re
import shutil
import tarfile

import pytest

from crew.launch import launcher
from generated import generate
from harness import REEFTRACE, SOURCE, Trace, built, failing, installed, reeftrace, run

FAILURE = r"\S+: cannot [^:]+: (Input/output error|Generic I/O error)\n"
NEVER = 65535
EVENTS = {"ours": "processes/*/p3.events", "plain": "traces/3.evt", "packed": "parts/0"}


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("read_failures")
    generate(folder / "ours", ranks=6, per_node=2, steps=300, offset="2s", drift=100)
    reeftrace("export", folder / "ours", "-o", folder / "plain")
    reeftrace("pack", folder / "plain", "-o", folder / "packed")
    with tarfile.open(SOURCE / "tests/formats/format-1.tar.xz") as kept:
        kept.extractall(folder, [member for member in kept if member.name.startswith("./killed/")])
    return folder


def first(folder, pattern):
    return min(folder.glob(pattern))


def with_each_failing(path, call, command, folder):
    """Yields a sound run, then runs in which one of the calls on that path fails: the first few, and some later."""
    log = folder / "calls"
    yield run(*failing(path, call, "EIO", NEVER, log), *command, status=None, cwd=folder)
    calls = log.read_text().count(f" {call}(")
    assert calls > 0
    for number in sorted({*range(1, min(calls, 4)), *range(calls, 0, -(calls // 8 + 1))}):
        yield run(*failing(path, call, "EIO", number), *command, status=None, cwd=folder)


def take_output(folder):
    """An export's anchor is left out, as it has a random identifier."""
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".otf2"}
    shutil.rmtree(folder, ignore_errors=True)
    return files


@pytest.mark.parametrize("command, form, pattern, call", [
    ("analyze", "ours", EVENTS["ours"], "pread64"),
    ("analyze", "ours", EVENTS["ours"], "openat"),
    ("analyze", "ours", "processes/*/p3.defs", "pread64"),
    ("analyze", "ours", "processes/*/p3.defs", "newfstatat"),
    ("analyze", "ours", "reeftrace.anchor", "read"),
    ("analyze", "ours", "processes", "getdents64"),
    ("analyze", "ours", "processes/*", "getdents64"),
    ("analyze", "ours", "processes/*", "newfstatat"),
    ("analyze", "killed", "processes/*/*.live", "pread64"),
    ("analyze", "plain", EVENTS["plain"], "pread64"),
    ("analyze", "plain", EVENTS["plain"], "openat"),
    ("analyze", "plain", "traces/3.def", "openat"),
    ("analyze", "plain", "traces.def", "read"),
    ("analyze", "packed", EVENTS["packed"], "pread64"),
    ("analyze", "packed", "reeftrace.packed", "pread64"),
    ("check", "ours", EVENTS["ours"], "pread64"),
    ("export", "ours", EVENTS["ours"], "pread64"),
    ("pack", "ours", EVENTS["ours"], "pread64"),
    ("pack", "ours", "processes/*", "getdents64"),
    ("pack", "plain", "traces", "getdents64"),
    ("pack", "plain", EVENTS["plain"], "newfstatat"),
])
def test_result_is_the_same_or_refused(traces, tmp_path, command, form, pattern, call):
    path = first(traces / form, pattern)
    options = {"analyze": ["--format", "json"], "check": []}.get(command, ["-o", "out"])
    runs = with_each_failing(path, call, [REEFTRACE, command, traces / form, "-j", 1, *options], tmp_path)
    sound = next(runs)
    expected = (0, sound.stdout, take_output(tmp_path / "out"))
    assert sound.returncode == 0 and any(expected)
    refusals = 0
    for done in runs:
        if done.returncode == 2:
            assert re.fullmatch("reeftrace: " + FAILURE, done.stderr) and f"{path}:" in done.stderr
            assert not done.stdout and not (tmp_path / "out").exists()
            refusals += 1
        else:
            assert (done.returncode, done.stdout, take_output(tmp_path / "out")) == expected
    assert refusals > 0


@pytest.mark.parametrize("form", EVENTS)
def test_interrupted_reads_are_repeated(traces, form):
    command = [REEFTRACE, "analyze", traces / form, "--format", "json"]
    interrupted = failing(first(traces / form, EVENTS[form]), "pread64", "EINTR", "1+2")
    assert run(*interrupted, *command).stdout == run(*command).stdout


@pytest.mark.parametrize("form, pattern, call", [("ours", EVENTS["ours"], "pread64"),
                                                 ("plain", EVENTS["plain"], "pread64"),
                                                 ("plain", EVENTS["plain"], "newfstatat")])
def test_failure_in_one_process_ends_all(traces, tmp_path, form, pattern, call):
    path = first(traces / form, pattern)
    done = run(*launcher("mpich", 3), *failing(path, call, "EIO", "1+"), REEFTRACE, "export", traces / form,
               "-o", tmp_path / "out", status=2)
    assert re.fullmatch("reeftrace: " + FAILURE, done.stderr) and f"{path}:" in done.stderr
    assert not list(tmp_path.iterdir())


def own_calls(tmp_path, call, *command):
    """Where the paths are random, a first run tells which call it is that should fail."""
    tracing = [installed("strace"), "-y", "-o", tmp_path / "calls", "-E", "LSAN_OPTIONS=detect_leaks=0",
               "-e", f"trace={call}"]
    run(*tracing, *command)
    shutil.rmtree(tmp_path / "out")
    return tracing, enumerate((tmp_path / "calls").read_text().splitlines(), 1)


@pytest.mark.parametrize("call", ["pread64", "read"])
def test_temporary_file_that_fails_leaves_no_export(tmp_path, call):
    generate(tmp_path / "long", ranks=6, per_node=2, steps=4000, offset="2s", drift=100)
    command = [REEFTRACE, "export", tmp_path / "long", "--max-size", "2M", "-o", tmp_path / "out", "-j", 1]
    tracing, calls = own_calls(tmp_path, call, *command)
    temporary = [(number, line.split(",")[0]) for number, line in calls if "(deleted)" in line]
    on_last_file = [number for number, file in temporary if file == temporary[-1][1]]
    middle = on_last_file[len(on_last_file) // 2]  # the sanitizers add a few reads, and not always as many
    done = run(*tracing, "-e", f"inject={call}:error=EIO:when={middle}", *command, status=2)
    assert done.stderr.endswith(": cannot read back a temporary file: Input/output error\n")
    assert not (tmp_path / "out").exists()


def test_part_of_the_output_that_cannot_be_seen_is_not_left_out(traces, tmp_path):
    command = [REEFTRACE, "pack", traces / "plain", "-o", tmp_path / "out", "-j", 1]
    tracing, calls = own_calls(tmp_path, "newfstatat", *command)
    last = max(number for number, line in calls if re.search(r'\.unfinished-\w+/parts"', line))
    run(*tracing, "-e", f"inject=newfstatat:error=EIO:when={last}", *command)
    assert Trace(tmp_path / "out")["regions"] == Trace(traces / "plain")["regions"]


def test_folder_that_cannot_be_listed_is_not_replaced(traces, tmp_path):
    notes = tmp_path / "traces/notes.txt"
    reeftrace("export", traces / "ours", "-o", tmp_path)
    notes.write_text("mine")
    run(*failing(notes.parent, "getdents64", "EIO", 1), REEFTRACE, "export", traces / "ours", "-o", tmp_path,
        "--force", status=2)
    assert notes.read_text() == "mine"


def test_reader_under_open_gets_an_error_and_can_try_again(traces, tmp_path):
    events = first(shutil.copytree(traces / "ours", tmp_path / "trace"), EVENTS["ours"])
    script = 'mv "$1" "$1.away"; "$0" "$2" >/dev/null; mv "$1.away" "$1"; "$0" "$2"'
    done = reeftrace("open", tmp_path / "trace", "--", "sh", "-c", script, installed("otf2-print"), events, "{}",
                     status=2)
    assert done.stderr.endswith(f"reeftrace: {events}: cannot open: No such file or directory\n")
    assert done.stdout == run("otf2-print", traces / "plain/traces.otf2").stdout


@pytest.mark.parametrize("form", EVENTS)
def test_api_tells_of_a_failure_at_every_step(traces, tmp_path, form):
    path = first(traces / form, EVENTS[form])
    command = [built("tests/archives/side_by_side"), traces / form]
    sound, *others = with_each_failing(path, "pread64", command, tmp_path)
    assert sound.returncode == 0
    for done in others:
        assert done.returncode == 2 and re.fullmatch(r"\w+: " + FAILURE, done.stdout) and f"{path}:" in done.stdout
    assert {done.stdout.split(":")[0] for done in others} == {"open", "events", "tables"}
