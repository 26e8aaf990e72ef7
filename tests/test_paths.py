"""Every command, on traces and outputs whose paths are as awkward as people's are."""

import json
import os
import shutil

import pytest

from harness import (BUILD, REEFTRACE, Trace, built, environment, installed, open_mpi, program_environment, reeftrace,
                     run, trace)

ODD = "Zoë's résultats (1) 100% 日本"


def without_root():
    """Takes from root its leave to ignore a file's permissions."""
    rights = "-dac_override,-dac_read_search"
    return [installed("setpriv"), f"--bounding-set={rights}", f"--inh-caps={rights}"] if os.geteuid() == 0 else []


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paths") / "trace"
    return trace(folder, built("examples/jacobi/jacobi-cpu"), 256, 200, launcher=open_mpi(2))


@pytest.fixture(params=["trace", "plain", "packed"])
def moved(request, original, tmp_path):
    """A read-only trace of each kind, far from where it was made, and a link to it."""
    made = tmp_path / "made"
    if request.param == "trace":
        shutil.copytree(original.path, made)
    else:
        reeftrace("export", original.path, "-o", tmp_path / "plain")
        made = tmp_path / "plain"
    if request.param == "packed":
        reeftrace("pack", made, "-o", tmp_path / "packed")
        made = tmp_path / "packed"
    place = made.rename(tmp_path / ODD)
    (tmp_path / "le lien").symlink_to(ODD)
    run("chmod", "-R", "a-w", place)
    yield place
    run("chmod", "-R", "u+w", place)


@pytest.mark.parametrize("name, locale", [(f"{ODD}//", "C"), ("./le lien/", "C.UTF-8")])
def test_every_reader(original, moved, tmp_path, otf2check, name, locale):
    (tmp_path / "à jeter").mkdir()
    (tmp_path / "là").symlink_to("à jeter")

    def command(*arguments):
        return run(*without_root(), REEFTRACE, *arguments, cwd=tmp_path,
                   env=program_environment(LC_ALL=locale, TMPDIR=tmp_path / "là")).stdout

    assert run(*without_root(), "touch", moved / "new", status=1).stderr
    assert command("check", name) == "The trace is complete.\n"
    command("analyze", name, "--format", "json", "-o", "là/été 1.json")
    assert json.loads((tmp_path / "à jeter/été 1.json").read_text())["messages"] == original["messages"]
    assert json.loads(command("diff", name, moved, "--format", "json"))["run"]["change_ns"] == 0
    sends = sum(count for count, _ in original.messages().values())
    assert json.loads(command("open", name, "--", otf2check, "--counts", "{}"))["sends"] == sends
    for verb, output in (("export", "là/vue 1/"), ("pack", "là/paquet 1/")):
        command(verb, name, "-o", output)
        assert Trace(tmp_path / output).messages() == original.messages()
    for verb, option, form in (("export", "--to", "perfetto"), ("analyze", "--format", "html")):
        command(verb, name, option, form, "-o", f"là/é {form}")
    assert sorted(os.listdir(tmp_path / "là")) == ["paquet 1", "vue 1", "é html", "é perfetto", "été 1.json"]


def test_a_link_to_the_anchor_file(original, moved, tmp_path):
    [anchor] = [path for path in moved.iterdir() if path.suffix in (".anchor", ".otf2", ".packed")]
    for name in ("latest", "latest.otf2"):
        (tmp_path / name).symlink_to(anchor)
        reeftrace("pack", tmp_path / name, "-o", tmp_path / "copy", "--force")
        assert Trace(tmp_path / name).messages() == Trace(tmp_path / "copy").messages() == original.messages()


def test_run_makes_what_a_link_leads_to_and_expands_a_tilde(tmp_path):
    (tmp_path / "link").symlink_to("scratch/me/trace")
    reeftrace("run", "--output=~/link", "true", env=program_environment(HOME=tmp_path))
    assert Trace(tmp_path / "scratch/me/trace")["run"]["complete"]


@pytest.mark.parametrize("command, slash", [("export", ""), ("pack", "/")])
def test_outputs_make_the_folder_that_a_link_leads_to(original, tmp_path, command, slash):
    (tmp_path / "link").symlink_to("scratch/me/copy")
    reeftrace(command, original.path, "-o", f"{tmp_path}/link{slash}")
    assert (tmp_path / "link").is_symlink() and Trace(tmp_path / "scratch/me/copy").messages() == original.messages()


def test_run_records_through_links_from_an_odd_folder(tmp_path):
    here = tmp_path / f"{ODD} %j"
    (here / "réel").mkdir(parents=True)
    (here / "le lien").symlink_to("réel")
    program = shutil.copy(built("examples/jacobi/jacobi-cpu"), here / "mon appli é")
    for options in (["-o", "le lien/"], ["-o", "./le lien", "--force", "--buffer-dir", "tampons é/"]):
        run(*open_mpi(2), REEFTRACE, "run", *options, program, 256, 200, cwd=here, env=program_environment(LC_ALL="C"))
        result = Trace(here / "réel")
        assert (result["run"]["complete"], result["run"]["ranks"]) == (True, 2)
        assert any(row["file"] and row["file"].endswith("jacobi.c") for row in result["call_sites"])
    assert sorted(os.listdir(here)) == ["le lien", "mon appli é", "réel", "tampons é"]


def copy_of_the_build(prefix):
    for part in ("cli/reeftrace", "cli/libreeftrace-open.so", "tracer/libreeftrace.so"):
        (prefix / part).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / part, prefix / part)
    return prefix / "cli/reeftrace"


@pytest.mark.parametrize("around", [False, True])
def test_an_odd_prefix_behind_a_link(tmp_path, folder, otf2check, around):
    """LD_PRELOAD splits at spaces, and cannot quote."""
    command = tmp_path / "link"
    command.symlink_to(copy_of_the_build(tmp_path / ODD))
    tracer, launcher = [command, "run", "-o", folder, "--"], open_mpi(2)
    job = run(*(tracer + launcher if around else launcher + tracer), built("examples/jacobi/jacobi-cpu"), 16, 5,
              env=program_environment())
    own = dict(line.split() for line in job.stdout.splitlines())
    seen = run(command, "open", folder, "--", otf2check, "--counts", env=program_environment())
    assert job.stderr == "" and json.loads(seen.stdout)["sends"] == int(own["messages"]) > 0


@pytest.mark.parametrize("name, sign", [("a:b", ":"), ("a b;c", ";")])
def test_a_prefix_that_the_loader_cannot_take_is_refused(tmp_path, folder, name, sign):
    done = run(copy_of_the_build(tmp_path / name), "run", "-o", folder, "echo", "ran", status=2, env=environment())
    assert done.stdout == "" and name in done.stderr and f"'{sign}'" in done.stderr
