"""Made-up samples, which name the code between calls to the nanosecond."""

from archives.writer import NONE, Archive, otf2
from explain.reports import path, total
from harness import Trace

MS = 10 ** 6
FUNCTIONS = ("pack", "solve", "unpack")
BARRIER, TEST = 3, 4


def sampled_every_4_ms(folder):
    """An archive and its one rank. Context n is FUNCTIONS[n]."""
    archive = Archive(folder)
    [rank] = archive.ranks(0)
    for number, name in enumerate(FUNCTIONS):
        archive.region(number, name, "SAMPLING")
        archive.define("CallingContext", number, number, NONE, NONE)
    archive.region(BARRIER, "MPI_Barrier")
    archive.region(TEST, "MPI_Test")
    archive.define("InterruptGenerator", 0, "timer", otf2.INTERRUPT_GENERATOR_MODE_TIME, otf2.BASE_DECIMAL, -3, 4)
    return archive, rank


def sample_times(begin, end):
    return [time for time in range(MS // 2, end, 4 * MS) if time > begin]


def test_neither_the_earlier_function_nor_the_later_gains(folder):
    """Each round meets the samples a quarter of their period later, so their errors cancel."""
    archive, rank = sampled_every_4_ms(folder)
    rank.call(BARRIER, 0, MS)
    for begin in range(MS, 4 * 61 * MS, 61 * MS):
        for time in sample_times(begin, begin + 60 * MS):
            rank.write(time, "CallingContextSample", (time - begin) // (20 * MS), 1, 0)
        rank.call(BARRIER, begin + 60 * MS, begin + 61 * MS)
    on_path = path(Trace(archive.close()))
    assert [on_path[0, name, "cpu"] for name in FUNCTIONS] == [4 * 20 * MS] * 3


def poll_for_12_ms(folder, next_sample):
    """The loop's samples all find `solve`, the last of them 3.5 ms before its end."""
    archive, rank = sampled_every_4_ms(folder)
    rank.write(0, "Enter", TEST)
    for time in sample_times(0, 12 * MS):
        rank.write(time, "CallingContextSample", FUNCTIONS.index("solve"), 1, 0)
    rank.write(12 * MS, "Leave", TEST)
    rank.write(next_sample, "CallingContextSample", FUNCTIONS.index("unpack"), 1, 0)
    rank.call(BARRIER, next_sample, next_sample + MS)
    rows = Trace(archive.close())["critical_path"]
    return tuple(total(rows, "path_ns", name=name) for name in ("solve", "MPI_Test"))


def test_a_polling_loop_computes_on_after_its_last_sample(folder):
    assert poll_for_12_ms(folder, next_sample=12 * MS + MS // 2) == (12 * MS, 0)


def test_a_polling_loop_that_may_have_slept_does_not(folder):
    assert poll_for_12_ms(folder, next_sample=100 * MS) == (8.5 * MS, 3.5 * MS)
