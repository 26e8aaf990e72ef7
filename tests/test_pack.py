"""`pack` loses nothing of an archive, and frees our own traces of their binaries."""

import random
import shutil
import signal

import pytest

from archives.samples import listed, sample
from archives.writer import CHUNK, STEPS, Archive, long_exchange
from cpu.profiles import compiled, folded, hotspots
from harness import Trace, built, installed, open_mpi, reeftrace, run, trace
from survival.jobs import running


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def answers(path):
    report = Trace(path).analyze()
    del report["run"]["trace_bytes"], report["run"]["written_bytes"]
    return report


def there_and_back(archive, tmp_path):
    reeftrace("pack", archive, "-o", tmp_path / "packed")
    reeftrace("export", tmp_path / "packed", "-o", tmp_path / "back")
    assert contents(tmp_path / "back") == contents(archive)
    assert answers(tmp_path / "packed") == answers(archive)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return long_exchange(tmp_path_factory.mktemp("exchange") / "plain")


@pytest.fixture
def packed(original, tmp_path):
    reeftrace("pack", original, "-o", tmp_path / "packed")
    return tmp_path / "packed"


@pytest.mark.parametrize("known", listed())
def test_samples_come_back_byte_for_byte(known, tmp_path):
    there_and_back(sample(known["Name"]), tmp_path)


def test_markers_and_neighbours_come_along(original, folder, tmp_path):
    shutil.copytree(original, folder)
    (folder / "scorep.cfg").write_text("SCOREP_ENABLE_TRACING=true\n")
    (folder / "traces/empty.note").touch()
    assert (folder / "traces.marker").exists()
    there_and_back(folder, tmp_path)


def test_anchor_stands_for_its_archive_alone(tmp_path):
    plain = long_exchange(tmp_path / "plain", name="run.1")
    (plain / "unrelated").touch()
    reeftrace("pack", plain / "run.1.otf2", "-o", tmp_path / "packed")
    reeftrace("export", tmp_path / "packed", "-o", tmp_path / "back")
    reeftrace("export", plain / "run.1.otf2", "-o", tmp_path / "copy")
    expected = {name.replace("run.1", "traces"): data for name, data in contents(plain).items() if name != "unrelated"}
    assert contents(tmp_path / "back") == contents(tmp_path / "copy") == expected
    printed = [run(installed("otf2-print"), "-A", anchor).stdout
               for anchor in (plain / "run.1.otf2", tmp_path / "back/traces.otf2")]
    assert printed[0] == printed[1]


def test_event_larger_than_a_frame(tmp_path):
    archive = Archive(tmp_path / "plain")
    first, *_ = archive.ranks(0, 1, 2)
    words = [archive.string(f"word{number}") for number in range(1000)] * 30
    first.write(1, "ProgramBegin", archive.string("app"), words)
    first.write(2, "ProgramEnd", 3)
    archive.close()
    # Frames shrink as files of events grow in number.
    for stray in range(10, 4200):
        (tmp_path / f"plain/traces/{stray}.evt").touch()
    there_and_back(tmp_path / "plain", tmp_path)
    assert Trace(tmp_path / "packed")["run"]["command"].count("word") == len(words)
    assert [row["status"] for row in Trace(tmp_path / "packed")["ranks"]] == [3, None, None]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_events_come_back_as_damaged(original, folder, tmp_path, seed):
    chance = random.Random(seed)
    shutil.copytree(original, folder)
    data = bytearray((folder / "traces/0.evt").read_bytes())
    for _ in range(10 ** seed):
        data[chance.randrange(len(data))] = chance.randrange(256)
    (folder / "traces/0.evt").write_bytes(data[:chance.randrange(CHUNK, len(data))])
    there_and_back(folder, tmp_path)


def test_any_number_of_threads_packs_alike(tmp_path):
    run(built("bench/generator/generate"), "--ranks", 8, "--steps", 1500, tmp_path / "trace")
    reeftrace("export", tmp_path / "trace", "-o", tmp_path / "plain", "--from", "1ns")
    for threads in (1, 3):
        reeftrace("pack", tmp_path / "plain", "-o", tmp_path / str(threads), "-j", threads)
    assert contents(tmp_path / "1") == contents(tmp_path / "3") and len(contents(tmp_path / "1")) > 2
    reeftrace("export", tmp_path / "3", "-o", tmp_path / "back", "-j", 3)
    assert contents(tmp_path / "back") == contents(tmp_path / "plain")


def test_damage_in_a_part_is_a_loss_and_never_a_wrong_file(packed, tmp_path):
    data = bytearray((packed / "parts/0").read_bytes())
    data[len(data) * 3 // 10] ^= 1
    (packed / "parts/0").write_bytes(data)
    result = Trace(packed)
    assert not result["run"]["complete"] and result.calls()["MPI_Recv"] == STEPS > result.calls()["MPI_Send"] > 0
    assert "parts/0: cannot unpack traces/0.evt" in reeftrace("export", packed, "-o", tmp_path / "back",
                                                              status=2).stderr
    assert not (tmp_path / "back").exists()


@pytest.mark.parametrize("name, damage, cause", [
    ("reeftrace.packed", lambda data: data[:-3], "cut short"),
    ("reeftrace.packed", lambda data: data[:data.index(b"\n") + 1], "cut short"),
    ("reeftrace.packed", lambda data: data.replace(b"packed 1", b"packed 2"), "newer reeftrace"),
    ("parts/0", lambda data: data[:50], "cut short"),
])
def test_unreadable_pack_gets_one_line(packed, name, damage, cause):
    (packed / name).write_bytes(damage((packed / name).read_bytes()))
    [line] = reeftrace("check", packed, status=2).stderr.splitlines()
    assert str(packed / name) in line and cause in line


def test_nothing_is_overwritten_unasked(original, packed, tmp_path):
    before = contents(original), contents(packed)
    assert "--force" in reeftrace("pack", original, "-o", packed, status=2).stderr
    for command, source, target in (("pack", original, original), ("export", original, original),
                                    ("pack", packed, packed), ("export", packed, packed),
                                    ("pack", original, packed / "inside"), ("pack", packed, original)):
        assert "choose another folder" in reeftrace(command, source, "-o", target, "--force", status=2).stderr
    assert "needs a folder" in reeftrace("pack", original, status=2).stderr
    reeftrace("pack", original, "-o", packed, "--force")
    assert (contents(original), contents(packed)) == before


def test_neighbour_never_replaces_a_file(original, folder, tmp_path):
    shutil.copytree(original, folder)
    (folder / "notes").write_text("theirs")
    shutil.copytree(original, tmp_path / "out")
    (tmp_path / "out/notes").write_text("mine")
    assert "notes: exists already" in reeftrace("export", folder, "-o", tmp_path / "out", "--force").stderr
    assert (tmp_path / "out/notes").read_text() == "mine"


def outputs(path, tmp_path):
    reeftrace("export", path, "-o", tmp_path / "plain", "--force")
    reeftrace("export", path, "-o", tmp_path / "profile", "--to", "llvm-profile", "--force")
    printed = run(installed("otf2-print"), tmp_path / "plain/traces.otf2").stdout
    return Trace(path).analyze(), folded(Trace(path)), (tmp_path / "profile").read_text(), printed


@pytest.mark.parametrize("source, compiler, ranks, table", [("nested.c", "gcc", 0, "hot_lines"),
                                                            ("sites.c", "mpicc.openmpi", 2, "call_sites")])
def test_names_travel(folder, tmp_path, source, compiler, ranks, table):
    program = compiled(tmp_path / "program", source, compiler=compiler)
    trace(folder, program, launcher=open_mpi(ranks) if ranks else ())
    expected = outputs(folder, tmp_path)
    assert any(row["file"].endswith(source) for row in expected[0][table])
    reeftrace("pack", folder, "-o", tmp_path / "packed")
    program.unlink()
    reeftrace("pack", tmp_path / "packed", "-o", tmp_path / "again")
    assert (None, "binary_missing") in Trace(folder).losses()
    assert outputs(tmp_path / "packed", tmp_path) == outputs(tmp_path / "again", tmp_path) == expected

    reeftrace("pack", tmp_path / "plain", "-o", tmp_path / "packed-export")
    assert hotspots(Trace(tmp_path / "packed-export"))["main"]["file"].endswith(source)
    names = tmp_path / "again/names.defs"
    names.write_bytes(names.read_bytes()[:-5])
    assert {"damaged_names", "binary_missing"} <= {row["kind"] for row in Trace(tmp_path / "again")["losses"]}


def test_names_of_a_hang_travel(folder, tmp_path):
    program = shutil.copy(built("tests/cpu/standstill"), tmp_path / "program")
    with running(folder, 4, program, "hang") as job:
        job.await_trace(lambda seen: any("wait_for_input" in row["text"] for row in seen["stuck"]))
        stuck = job.signal_ranks(signal.SIGKILL)["stuck"]
    reeftrace("pack", folder, "-o", tmp_path / "packed")
    program.unlink()
    assert Trace(tmp_path / "packed")["stuck"] == stuck != Trace(folder)["stuck"]


def test_missing_binary_is_told_and_can_come_later(folder, tmp_path):
    program = compiled(tmp_path / "program", "nested.c")
    trace(folder, program)
    program.rename(tmp_path / "away")
    assert f"{program} cannot be read" in reeftrace("pack", folder, "-o", tmp_path / "packed").stderr
    (tmp_path / "away").rename(program)
    assert "inner" in hotspots(Trace(tmp_path / "packed"))
