"""The readers' quick ways give what their careful way gives, whatever the bytes."""

import random
import shutil

import pytest

from archives.samples import listed, sample
from archives.writer import STEPS, long_exchange
from generated import generate
from harness import SOURCE, built, reeftrace, run

CHUNK_HEADER_SIZE = 18


def read_three_ways(*paths):
    """For each: its events, those that could go the quick way, and the messages that were skimmed."""
    lines = run(built("tests/archives/three_ways"), *paths).stdout.splitlines()
    return [tuple(map(int, line.split())) for line in lines]


def exported(trace, folder):
    reeftrace("export", trace, "-o", folder, "--no-markers")
    return folder


def packed(archive, folder):
    reeftrace("pack", archive, "-o", folder)
    return folder


def test_across_windows_chunks_and_frames(tmp_path):
    plain = long_exchange(tmp_path / "plain")
    for events, quick, skimmed in read_three_ways(plain, packed(plain, tmp_path / "packed")):
        made_up = 4  # each program's beginning and end
        assert events == 14 * STEPS + made_up and quick > 0.99 * events and skimmed > 0.8 * 2 * STEPS


def test_real_gpu_job_in_all_forms(tmp_path):
    trace = SOURCE / "examples/jacobi-gpu-trace"
    plain = exported(trace, tmp_path / "plain")
    (events, quick, _), *archives = read_three_ways(trace, plain, packed(plain, tmp_path / "packed"))
    assert quick > events / 5
    assert all(quick > events / 2 and skimmed > 0 for events, quick, skimmed in archives)


@pytest.mark.parametrize("known", listed())
def test_samples(known):
    (events, quick, _), = read_three_ways(sample(known["Name"]))
    assert 0 < quick < events


def test_damaged_archives(folder, tmp_path):
    generate(folder, ranks=2, steps=6, gpu=True)
    sound = exported(folder, tmp_path / "sound")
    dice = random.Random(1)
    copies = [shutil.copytree(sound, tmp_path / f"copy{number}") for number in range(300)]
    for path in (path for copy in copies for path in sorted(copy.glob("traces/*.evt"))):
        data = bytearray(path.read_bytes())
        for _ in range(3):
            at = dice.randrange(CHUNK_HEADER_SIZE, len(data))
            data[at] = dice.choice([dice.randrange(24), dice.randrange(256), data[at] ^ 1, 255])
        path.write_bytes(data)
    counts = read_three_ways(*copies)
    assert len(counts) == len(copies) and len(set(counts)) > len(copies) / 2
