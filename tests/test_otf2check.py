"""otf2check judges the exports, so it is tested too: on Score-P's archives and on planted flaws."""

import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
SAMPLES = Path(os.environ.get("REEFTRACE_TEST_SAMPLES", TESTS.parent.parent / "shared" / "otf2-samples"))

# Counted with otf2-print and with the otf2 Python module.
SAMPLE_COLUMNS = ("locations", "events", "enters", "sends", "send_bytes", "kernel_visits")
SAMPLE_COUNTS = {
    "cloverleaf-mpi-cuda": (6, 137954, 64822, 302, 61212400, 7610),
    "cuda-nine-streams": (10, 490, 225, 0, 0, 17),
    "gpl-cxx-lambda": (1, 428, 213, 0, 0, 0),
    "gpl-minimal": (1, 4, 1, 0, 0, 0),
    "gpl-mpi-subcomm": (4, 140, 42, 1, 4, 0),
    "gpl-mpi-thread-multiple": (7, 248, 85, 6, 24, 0),
    "gpl-omp-nested": (6, 58, 17, 0, 0, 0),
    "gpl-omp-tiny": (4, 60, 24, 0, 0, 0),
    "gpl-one-hour-sleep": (1, 4, 1, 0, 0, 0),
    "gpl-partdiff-16x1": (16, 5114, 1578, 323, 80766278, 0),
    "gpl-partdiff-4x1": (4, 1238, 386, 69, 17307006, 0),
    "gpl-partdiff-4x4": (16, 2198, 746, 69, 17307006, 0),
    "gpl-power-metrics": (2, 9019, 81, 0, 0, 0),
    "gpl-thousand-functions": (1, 2004, 1001, 0, 0, 0),
    "hip-mi300": (32, 72670, 40, 0, 0, 0),
    "jacobi-mpi-omp-cuda": (6, 2816, 1087, 20, 327520, 40),
    "mpi-collectives": (4, 80, 16, 0, 0, 0),
    "mpi-nonblocking-subcomms": (10, 22180, 7010, 1440, 23592600, 0),
    "mpi-send-barrier": (4, 110, 48, 3, 12, 0),
    "mpi-tags": (10, 428, 196, 18, 72, 0),
    "ompt-nested": (10, 172, 86, 0, 0, 0),
    "opencl-deps": (2, 48, 20, 0, 0, 0),
    "ping-pong": (2, 120, 42, 16, 8355840, 0),
    "ping-pong-papi": (2, 204, 42, 16, 8355840, 0),
    "stencil4d-32": (32, 4324, 1251, 512, 67108864, 0),
    "xeonphi-offload": (4, 11770, 3759, 0, 0, 0),
}
SAMPLE_FLAWS = {"ompt-nested": {"comm-locations"}, "stencil4d-32": {"region-nesting", "region-balance"}}

EXACT_RULES = {
    "anchor-property", "context-name", "cuda-copy", "cuda-window", "definition-order", "local-definitions",
    "location-id", "mpi-role", "mpi-world", "paradigm-definition", "process-id", "program-required",
    "rank-group", "region-file", "region-placement", "stream-group", "stream-name", "system-tree",
}
RANKS = 3


def names_in_sources(pattern):
    sources = (TESTS / "otf2check").glob("*.c")
    return {name for source in sources for name in re.findall(pattern, source.read_text())}


RULES = names_in_sources(r'(?:report\(\s*|\.rule = )"([^"]+)"')
VARIANTS = names_in_sources(r'(?:planted|text_unless)\("([^"]+)"')
PLANTED_FLAWS = sorted(variant for variant in VARIANTS if not variant.startswith("sound/"))


def remove_event_file(anchor, plant):
    (anchor.parent / "traces" / f"{RANKS}.evt").unlink()


def remove_local_definitions(anchor, plant):
    (anchor.parent / "traces" / "0.def").unlink()


def take_anchor_of_larger_job(anchor, plant):
    shutil.copyfile(plant("sound", RANKS + 1), anchor)


def give_record_an_unknown_type(anchor, plant):
    events = anchor.parent / "traces" / f"{2 << 32}.evt"
    blocks_parameter = bytes([34, 3, 0, 1, 64])  # type, length, parameter 0, one byte of value
    assert events.read_bytes().count(blocks_parameter) == 1
    events.write_bytes(events.read_bytes().replace(blocks_parameter, bytes([200]) + blocks_parameter[1:]))


# Flaws that libotf2 cannot write.
DAMAGES = {
    "event-file": remove_event_file,
    "local-definitions": remove_local_definitions,
    "anchor-totals": take_anchor_of_larger_job,
    "unknown-record": give_record_an_unknown_type,
}


@pytest.fixture
def check(otf2check):
    def run(*arguments, **options):
        return subprocess.run([otf2check, *arguments], capture_output=True, text=True, timeout=120, **options)
    return run


@pytest.fixture
def plant(otf2check, tmp_path):
    def write(variant, ranks=RANKS):
        folder = tmp_path / f"{variant.replace('/', '-')}-{ranks}"
        subprocess.run([otf2check.with_name("otf2plant"), folder, str(ranks), variant], check=True)
        return folder / "traces.otf2"
    return write


def sample(name):
    if not SAMPLES.is_dir():
        pytest.skip(f"no sample archives in {SAMPLES}; set REEFTRACE_TEST_SAMPLES")
    return SAMPLES / name / "traces.otf2"


def broken_rules(result):
    rules = {line.partition(":")[0] for line in result.stderr.splitlines()}
    assert result.returncode == (1 if rules else 0), result.stderr
    return rules


def sound_counts(check, anchor, **options):
    result = check("--exact", "--counts", anchor, **options)
    assert broken_rules(result) == set(), result.stderr
    return json.loads(result.stdout)


def assert_breaks_only(check, anchor, rule):
    assert broken_rules(check(anchor)) == {rule} - EXACT_RULES
    assert rule in broken_rules(check("--exact", anchor))


@pytest.mark.parametrize("name", SAMPLE_COUNTS)
def test_sample_verdict_and_counts(check, name):
    result = check("--counts", sample(name))
    assert broken_rules(result) == SAMPLE_FLAWS.get(name, set())
    counts = json.loads(result.stdout)
    assert tuple(counts[column] for column in SAMPLE_COLUMNS) == SAMPLE_COUNTS[name]
    assert sum(counts["regions"].values()) == counts["enters"]
    assert sum(row["bytes"] for row in counts["messages"]) == counts["send_bytes"]


@pytest.mark.parametrize("name", ["mpi-collectives", "gpl-mpi-subcomm", "gpl-partdiff-4x4", "gpl-minimal"])
def test_recent_score_p_keeps_the_exact_conventions(check, name):
    assert broken_rules(check("--exact", sample(name))) == set()


def test_counts_of_the_sound_archive(check, plant):
    once_per_rank = [
        "main", "MPI_Init", "MPI_Finalize", "MPI_Sendrecv", "MPI_Isend", "MPI_Irecv", "MPI_Bcast",
        "MPI_Ibarrier", "MPI_Put", "MPI_Win_fence", "cudaLaunchKernel", 'scale<"\\">', "memset",
    ]
    assert sound_counts(check, plant("sound")) == {
        "locations": 10, "events": 212, "enters": 48, "communicators": 5, "collectives": 12,
        "sends": 7, "send_bytes": 601, "receives": 7,
        "unmatched": 0, "pending_requests": 0, "received_before_sent": 0,
        "kernel_visits": 3, "rma_gets": 3, "rma_get_bytes": 3000, "rma_puts": 6, "rma_put_bytes": 1524,
        "regions": {**dict.fromkeys(once_per_rank, 3), "MPI_Wait": 9},
        "messages": [
            {"from": 0, "to": 1, "count": 2, "bytes": 200},
            {"from": 0, "to": 2, "count": 1, "bytes": 1},
            {"from": 1, "to": 2, "count": 2, "bytes": 200},
            {"from": 2, "to": 0, "count": 2, "bytes": 200},
        ],
    }


@pytest.mark.parametrize("variant, expected", [
    ("sound/killed", {"unmatched": 3, "pending_requests": 3, "received_before_sent": 0}),
    ("sound/early-receive", {"unmatched": 0, "pending_requests": 0, "received_before_sent": 3}),
    ("sound/silent-rank", {"unmatched": 5, "pending_requests": 0, "received_before_sent": 0}),
])
def test_loose_ends_are_counted_and_not_rejected(check, plant, variant, expected):
    counts = sound_counts(check, plant(variant))
    assert {name: counts[name] for name in expected} == expected


@pytest.mark.parametrize("flaw", PLANTED_FLAWS)
def test_planted_flaw_breaks_its_rule(check, plant, flaw):
    assert_breaks_only(check, plant(flaw), flaw.partition("/")[0])


@pytest.mark.parametrize("rule", DAMAGES)
def test_damage_breaks_its_rule(check, plant, rule):
    anchor = plant("sound")
    DAMAGES[rule](anchor, plant)
    assert_breaks_only(check, anchor, rule)


def test_every_rule_is_shown_to_fail():
    assert EXACT_RULES < RULES
    assert RULES == {flaw.partition("/")[0] for flaw in PLANTED_FLAWS} | set(DAMAGES)


def test_a_rule_broken_many_times_takes_one_line(check, plant):
    assert check(plant("peer-rank/world")).stderr.splitlines() == [
        "peer-rank: location 0, event 12 (MpiSend): communicator 0 has no rank 3 to address (and 2 more)"
    ]


@pytest.mark.parametrize("file", ["traces.otf2", "traces.def", "traces/0.evt", "traces/0.def"])
def test_garbage_is_unreadable(check, plant, file):
    anchor = plant("sound")
    (anchor.parent / file).write_text("This is not OTF2.\n" * 10)
    result = check("--counts", anchor)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{anchor}: cannot read" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["--fast", "traces.otf2"], ["a.otf2", "b.otf2"]])
def test_bad_usage(check, arguments):
    result = check(*arguments)
    assert result.returncode == 2
    assert result.stderr.startswith("usage:")


def test_1024_ranks_need_few_descriptors(check, plant):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    counts = sound_counts(check, plant("sound", 1024), preexec_fn=limit_descriptors)
    assert (counts["locations"], counts["sends"], counts["unmatched"]) == (3073, 2049, 0)
