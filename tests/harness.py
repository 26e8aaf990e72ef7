"""Runs reeftrace as a user does, and reads its answers."""

import json
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("REEFTRACE_TEST_BUILD", SOURCE / "build")).resolve()
REEFTRACE = BUILD / "cli" / "reeftrace"
LIBRARY = BUILD / "tracer" / "libreeftrace.so"
OTF2CHECK = BUILD / "tests" / "otf2check" / "otf2check"

SANITIZED = b"__asan_init" in LIBRARY.read_bytes()

TIMEOUT = 120
LAUNCHER_TIMEOUT = 20


def environment(**changes):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("REEFTRACE_")}
    return {
        **clean,
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "^tcp,ofi,uct,openib",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
        "REEFTRACE_QUIET": "1",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
        **{name: str(value) for name, value in changes.items()},
    }


def program_environment(**changes):
    """For traced programs. MPI never frees its memory, and their signals are their own business."""
    options = "detect_leaks=0:verify_asan_link_order=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0"
    return environment(ASAN_OPTIONS=options, **changes)


def start(*command, env=None, cwd=None):
    return subprocess.Popen([str(word) for word in command], env=env or environment(), cwd=cwd, text=True,
                            errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, start_new_session=True)


def finish(process, status=0):
    """Waits for a started command. `status=None` accepts any."""
    # After its ranks have died, Open MPI's launcher now and then deadlocks in its own clean-up.
    may_hang = status is None and "mpirun" in Path(process.args[0]).name
    try:
        out, err = process.communicate(timeout=LAUNCHER_TIMEOUT if may_hang else TIMEOUT)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL if may_hang else signal.SIGTERM)
        if not may_hang:
            pytest.fail(f"{process.args} did not end")
        out, err = process.communicate(timeout=TIMEOUT)
    assert status is None or process.returncode == status, f"{process.args}\n{out}\n{err}"
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run(*command, status=0, env=None, cwd=None):
    return finish(start(*command, env=env, cwd=cwd), status)


def reeftrace(*arguments, **how):
    return run(REEFTRACE, *arguments, **how)


def built(path):
    """A program of the build, by its path there. Skips the test if it could not be built."""
    if not (BUILD / path).exists():
        pytest.skip(f"{path} was not built")
    return BUILD / path


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def failing(path, call, error, when, log="/dev/null"):
    """Goes before a command. In each of its threads, those calls on that path fail, counted as strace does."""
    return [installed("strace"), "-f", "-o", log, "-E", "LSAN_OPTIONS=detect_leaks=0", "-P", path,
            "-e", f"trace={call}", "-e", f"inject={call}:error={error}:when={when}"]


def open_mpi(ranks):
    return [shutil.which("mpirun.openmpi") or installed("mpirun"), "-n", ranks]


@dataclass
class Trace:
    path: Path
    job: subprocess.CompletedProcess = None
    _report: dict = field(default=None, repr=False)

    def analyze(self):
        return json.loads(reeftrace("analyze", self.path, "--format", "json").stdout)

    def __getitem__(self, table):
        self._report = self._report or self.analyze()
        return self._report[table]

    def text(self, *options):
        return reeftrace("analyze", self.path, *options).stdout

    def calls(self):
        return {row["name"]: row["calls"] for row in self["regions"]}

    def messages(self):
        return {(row["from"], row["to"]): (row["count"], row["bytes"]) for row in self["messages"]}

    def flows(self):
        return {(row["via"], row["from"], row["to"]): (row["count"], row["bytes"]) for row in self["flows"]}

    def rows(self, table, *keys):
        """A table's rows by the values of those columns, which must tell them apart."""
        rows = {tuple(row[key] for key in keys) if len(keys) > 1 else row[keys[0]]: row for row in self[table]}
        assert len(rows) == len(self[table])
        return rows

    def losses(self):
        return {(row["rank"], row["kind"]): row["count"] for row in self["losses"]}

    def export(self):
        """Exports, has the strict checker accept the archive, and returns what libotf2 counted in it."""
        reeftrace("export", self.path, "-o", self.anchor.parent, "--force")
        return json.loads(run(OTF2CHECK, "--exact", "--counts", self.anchor).stdout)

    @property
    def anchor(self):
        return self.path.with_name(self.path.name + "-otf2") / "traces.otf2"


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def traced_command(folder, command, launcher=(), options=()):
    return [*launcher, REEFTRACE, "run", "-o", folder, *options, "--", *command]


def trace(folder, *command, launcher=(), options=(), status=0, env=None, cwd=None):
    """Traces a command into `folder`, which should not exist yet."""
    job = run(*traced_command(folder, command, launcher, options), status=status,
              env=env or program_environment(), cwd=cwd)
    return Trace(Path(folder), job)
