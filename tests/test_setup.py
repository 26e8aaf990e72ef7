"""The table `setup`, against what the system itself says."""

import os
import re
import socket
from pathlib import Path

from harness import Trace, built, installed, open_mpi, program_environment, run, trace


def facts(result):
    """Ranks by value, by kind and name."""
    found = {}
    for row in result["setup"]:
        found.setdefault((row["kind"], row["name"]), {})[row["value"]] = row["ranks"]
    return found


def jacobi(folder, launcher, **variables):
    return trace(folder, built("examples/jacobi/jacobi-cpu"), 16, 2, launcher=launcher,
                 env=program_environment(**variables))


def test_job_hardware_software_and_settings(folder):
    program = built("examples/jacobi/jacobi-cpu")
    found = facts(jacobi(folder, [*open_mpi(3), "--mca", "coll_tuned_priority", "31"], OMP_NUM_THREADS=5,
                         UCX_TLS="sm,self", NCCL_ALGO="a=b c", CUDA_LAUNCH_BLOCKING=""))
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    for key, value in {("job", "command"): f"{program} 16 2", ("job", "ranks"): "3",
                       ("job", "hosts"): socket.gethostname(), ("job", "ranks on the host"): "3",
                       ("setting", "OMP_NUM_THREADS"): "5", ("setting", "UCX_TLS"): "sm,self",
                       ("setting", "NCCL_ALGO"): "a=b c", ("setting", "CUDA_LAUNCH_BLOCKING"): "",
                       ("setting", "OMPI_MCA_coll_tuned_priority"): "31",
                       **({("hardware", "CPU"): model[1].strip()} if model else {})}.items():
        assert found[key] == {value: "0-2"}
    version = run(open_mpi(1)[0], "--version").stdout.splitlines()[0].split()[-1]
    assert found["software", "MPI"] == {f"Open MPI v{version}": "0"}
    assert found["software", "Linux"] == {os.uname().release: "0"}
    build_id = re.search(r"Build ID: (\w{12})", run(installed("readelf"), "-n", program).stdout)[1]
    assert found["software", "build id"] == {build_id: "0"}
    libmpi = Path(re.search(r"libmpi\.so\S* => (\S+)", run("ldd", program).stdout)[1]).resolve()
    assert Path(*found["library", "libmpi"]).name == libmpi.name


def test_secrets_stay_out_and_two_runs_agree(tmp_path):
    names = ["HOME_TOWN", "AWS_SECRET_ACCESS_KEY", "NCCL_NET_TOKEN", "OMPI_MCA_x_passwd", "UCX_AUTH", "NCCL_COMM_ID",
             "OMPI_MCA_my_env_list", "CUDA_API_KEY", "PMIX_ANYTHING", "XOMP_NUM_THREADS"]
    secrets = {name: f"hush-{name}" for name in names} | {"NCCL_PROXY": "https://me:hush@example.org"}
    first, second = (jacobi(tmp_path / name, open_mpi(2), **secrets) for name in "ab")
    assert first["setup"] == second["setup"]
    assert "hush" not in first.text("--format", "json")
    given = program_environment()
    by_launcher = {name for kind, name in facts(first) if kind == "setting" and name not in given}
    assert by_launcher <= {"OMPI_MCA_mpi_oversubscribe"}


def test_each_rank_has_its_own_binding_and_settings(folder):
    cpus = sorted(os.sched_getaffinity(0))
    program = built("examples/jacobi/jacobi-cpu")
    wrapper = (f"set -- {cpus[0]} {cpus[-1]}; shift $((OMPI_COMM_WORLD_RANK % 2));"
               f"OMP_PLACES=$((OMPI_COMM_WORLD_RANK / 6)) exec taskset -c $1 {program} 16 1")
    found = facts(trace(folder, "sh", "-c", wrapper, launcher=open_mpi(8)))
    assert found["binding", "CPUs"] == ({str(cpus[0]): "0-6:2", str(cpus[-1]): "1-7:2"} if cpus[1:] else
                                        {str(cpus[0]): "0-7"})
    assert found["setting", "OMP_PLACES"] == {"0": "0-5", "1": "6-7"}


def test_a_huge_environment_stays_small_and_says_so(folder):
    variables = {f"UCX_V{number}": "x" * 1000 for number in range(200)}
    result = trace(folder, "true", env=program_environment(**variables))
    settings = [row for row in result["setup"] if row["kind"] == "setting"]
    assert len(settings) == 128 and result.losses() == {(0, "setup_cut"): 1} and result["run"]["complete"]
    assert all(len(f"{row['name']}={row['value']}") == 255 and row["value"].endswith("x...")
               for row in settings if row["name"] in variables)


def on_fake_gpus(folder, program, *arguments, ranks=2, **variables):
    return facts(trace(folder, built(f"tests/gpu/{program}"), *arguments, launcher=open_mpi(ranks),
                       options=["--cupti", built("tests/gpu/libfake-cupti.so")], env=program_environment(**variables)))


def test_gpus_that_are_there_visible_and_used(tmp_path):
    found = on_fake_gpus(tmp_path / "hidden", "fake-job", "staged", FAKE_GPU_ONE_VISIBLE=1)
    assert [found[key] for key in (("hardware", "GPU"), ("hardware", "host's GPUs"), ("binding", "visible GPUs"),
                                   ("binding", "GPU"))] == [{"Fake": "0-1"}, {"2": "0-1"}, {"1": "0-1"}, {"0": "0-1"}]
    assert found["library", "libfake-gpu"] == {str(built("tests/gpu/libfake-gpu.so")): "0"}
    found = on_fake_gpus(tmp_path / "shared", "fake-job", "shared")
    assert (found["binding", "visible GPUs"], found["binding", "GPU"]) == ({"2": "0-1"}, {"0": "0-1", "1": "1"})


def test_nccl_version(folder):
    (version, ranks), = on_fake_gpus(folder, "fake-nccl-calls", ranks=4)["software", "NCCL"].items()
    assert re.fullmatch(r"2\.\d\d\.\d+", version) and ranks == "0-3"


def test_many_nodes_take_no_more_rows(folder):
    run(built("tests/codec/simulate"), folder, 256, 1)
    assert facts(Trace(folder)) == {
        ("job", "command"): {"simulated": "0-255"}, ("job", "hosts"): {"node[0-9],node[10-31]": "0-255"},
        ("job", "ranks"): {"256": "0-255"}, ("job", "ranks on the host"): {"8": "0-255"}}
