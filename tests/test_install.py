"""From a git URL to a tarball to a user's prefix, which is then moved: all that finds a file must still work."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

import harness
from harness import SANITIZED, SOURCE, Trace, built, environment, installed, open_mpi, program_environment

pytestmark = pytest.mark.skipif(SANITIZED, reason="one installation is enough")

EXAMPLE = SOURCE / "examples/jacobi-gpu-trace"
NOBODY = 65534
BUILD_SECONDS = 900


def run(*command, **how):
    return harness.run(*command, **how).stdout


def copy_dependency(package, library, prefix):
    """As if the user had built it there."""
    system = run("pkgconf", "--variable=libdir", package).strip()
    (prefix / "lib/pkgconfig").mkdir(parents=True)
    for path in Path(system).glob(f"{library}.so*"):
        shutil.copy(path, prefix / "lib")
    text = Path(run("pkgconf", "--path", package).strip()).read_text()
    (prefix / f"lib/pkgconfig/{package}.pc").write_text(re.sub(r"(?m)^libdir=.*", f"libdir={prefix}/lib", text))


@pytest.fixture(scope="module")
def home():
    # Not under pytest's folder, which is closed to other users.
    with tempfile.TemporaryDirectory(prefix="reeftrace-home-") as name:
        yield Path(name)


@pytest.fixture(scope="module")
def prefix(home):
    """Of the last commit. OTF2 lies in the same prefix and Jansson in another."""
    if not (SOURCE / ".git").exists():
        pytest.skip("the source is no git checkout")
    run(installed("git"), "clone", "--quiet", f"file://{SOURCE}", home / "clone")
    copy_dependency("otf2-backend", "lib*trace-format2", home / "first")
    copy_dependency("jansson", "libjansson", home / "centre")
    as_user = []
    if os.geteuid() == 0:
        run("chown", "-R", f"{NOBODY}:{NOBODY}", home)
        as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    steps = """
        (cd clone && git update-index --refresh && meson setup build && meson dist -C build --no-tests --formats gztar)
        tar xf clone/build/meson-dist/reeftrace-*.tar.gz
        meson setup build reeftrace-* --prefix "$HOME/first" -Dbuildtype=plain -Dexamples=false
        meson install -C build
        rm -r clone build reeftrace-*
        mv first moved"""
    env = {"HOME": home, "PATH": f"{Path(installed('meson')).parent}:/usr/bin:/bin", "CCACHE_DISABLE": "1",
           "PKG_CONFIG_PATH": f"{home}/first/lib/pkgconfig:{home}/centre/lib/pkgconfig"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(harness, "TIMEOUT", BUILD_SECONDS)
        run(*as_user, "sh", "-ec", steps, env=env, cwd=home)
    return home / "moved"


@pytest.fixture(scope="module")
def command(prefix):
    return prefix / "bin/reeftrace"


def options_in_help(command, name):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", run(command, name, "--help")))


@pytest.fixture(scope="module")
def commands(command):
    names = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", run(command, "--help"))
    assert {"run", "analyze", "doctor"} <= set(names)
    return {name: options_in_help(command, name) for name in names}


def test_dependencies_are_found_with_no_path_set(prefix, home):
    def folder_of(library, binary):
        return Path(re.search(rf"{library}\S* => (\S+)", run("ldd", prefix / binary))[1]).parent.resolve()

    assert folder_of("libjansson", "bin/reeftrace") == home / "centre/lib"
    assert folder_of("trace-format2", "bin/reeftrace") == prefix / "lib"
    assert folder_of("trace-format2", "lib/libreeftrace-read.so") == prefix / "lib"


def test_run_open_and_analysis_over_mpi(command, folder):
    harness.run(*open_mpi(2), command, "run", "-o", folder, "--", built("tests/survival/endings"), "finalize", 5,
                env=program_environment())
    assert Trace(folder).messages() == {(0, 1): (5, 20), (1, 0): (5, 20)}
    assert run(command, "open", folder, "--", installed("otf2-print"), "{}").count("\nMPI_SEND ") == 10
    shared = harness.run(*open_mpi(2), command, "analyze", folder, "--format", "json")
    assert shared.stderr == ""  # or it would say that one process works alone
    assert json.loads(shared.stdout)["messages"] == Trace(folder)["messages"]


def test_collector_finds_its_tool_for_kokkos(command, prefix, folder):
    tool = run(command, "run", "-o", folder, "--", "printenv", "KOKKOS_TOOLS_LIBS").strip()
    assert Path(tool).resolve(strict=True).parent == prefix / "lib"


def test_pkg_config_serves_both_headers(prefix, tmp_path, folder):
    def ask(*question):
        env = environment(PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
        return run("pkgconf", *question, "reeftrace", env=env).split()

    (tmp_path / "marked.c").write_text(
        '#include <reeftrace/regions.h>\nint main(void) { reeftrace_begin("solve"); reeftrace_end(); }\n')
    run("cc", "marked.c", *ask("--cflags"), "-o", "marked", cwd=tmp_path)
    run(tmp_path / "marked", env=environment(LD_PRELOAD=ask("--variable=preload")[0], REEFTRACE_DIR=folder))
    assert Trace(folder).calls()["solve"] == 1
    run("cc", SOURCE / "examples/reading/longest_call.c", *ask("--cflags", "--libs"), "-o", tmp_path / "reader")
    assert "{from} to {to}: {bytes} bytes".format(**Trace(EXAMPLE)["messages"][0]) in run(tmp_path / "reader", EXAMPLE)


def test_manual_has_every_option(prefix, commands):
    shown = harness.run(installed("man"), "--warnings", "reeftrace",
                        env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "MANWIDTH": "200"})
    assert shown.stderr == ""
    sections = re.split(r"(?m)^   reeftrace (\w+)$", shown.stdout.split("\nEXIT STATUS")[0])[1:]
    assert {name: set(re.findall(r"(?m)^ {7}(?:-\w, )?(--[\w-]+)", text))
            for name, text in zip(sections[::2], sections[1::2])} == commands


def test_module_file(prefix, command, tmp_path):
    start = next(filter(Path.exists, map(Path, ["/usr/share/modules/init/bash", "/usr/share/lmod/lmod/init/bash"])),
                 None) or pytest.skip("neither Environment Modules nor Lmod is installed")
    # As a centre does, which has a tree of modules of its own.
    (tmp_path / "reeftrace").mkdir()
    for path in (prefix / "share/modulefiles/reeftrace").iterdir():
        (tmp_path / "reeftrace" / path.name).symlink_to(path)
    script = f"""
        . {start}; module use {tmp_path}; module load reeftrace
        command -v reeftrace; pkgconf --modversion reeftrace; man -w reeftrace
        . /usr/share/bash-completion/bash_completion; __load_completion reeftrace; complete -p reeftrace
        module unload reeftrace; command -v reeftrace || echo gone"""
    assert run("bash", "-c", script, env={"PATH": "/usr/bin:/bin", "HOME": tmp_path}).splitlines() == [
        str(command), re.search(r"[\d.]+", run(command, "--version"))[0], f"{prefix}/share/man/man1/reeftrace.1",
        "complete -F _reeftrace reeftrace", "gone"]


def complete_in_bash(prefix, line):
    words = re.split(r" |(=)", line)
    words = " ".join(shlex.quote(word) for word in words if word is not None)
    return run("bash", "-c", f""". {prefix}/share/bash-completion/completions/reeftrace
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _reeftrace; echo "${{COMPREPLY[@]}}" """).split()


def complete_in_fish(prefix, line):
    script = f"source {prefix}/share/fish/vendor_completions.d/reeftrace.fish; complete -C {shlex.quote(line)}"
    lines = run(installed("fish"), "--no-config", "-c", script).splitlines()
    return [re.sub(r"^--[\w-]+=", "", each.split("\t")[0]) for each in lines]


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish])
def test_completion_offers_what_help_lists(prefix, commands, complete):
    assert set(commands) <= set(complete(prefix, "reeftrace "))
    for name, options in commands.items():
        assert set(complete(prefix, f"reeftrace {name} --")) == options
    assert set(complete(prefix, "reeftrace analyze --format ")) == {"text", "json", "csv", "html"}
    assert complete(prefix, "reeftrace export t --to=p") == ["perfetto"]
    assert complete(prefix, "reeftrace run --keep l") == ["last"]
    assert set(complete(prefix, "reeftrace analyze t --table ")) == set(Trace(EXAMPLE).analyze()) - {"schema"}
    assert complete(prefix, "reeftrace run -- ./app --kee") == []


@pytest.mark.parametrize("shell, setup", [
    ("bash --norc -i", ". {}/share/bash-completion/completions/reeftrace"),
    ("zsh -f -i", "fpath=({}/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D")])
def test_tab_completes_in_a_terminal(prefix, tmp_path, shell, setup):
    installed(shell.split()[0])
    (tmp_path / "my-trace").touch()
    (tmp_path / "keys").write_text(setup.format(prefix) + '\nreeftrace() { echo "$@" >>typed; }\n'
                                   "reeftrace anal\tmy\t--form\tjs\t\nreeftrace run --kee\tl\t-- printen\t\nexit\n")
    in_terminal = shlex.join([sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])", *shell.split()])
    run("sh", "-c", in_terminal + " <keys", cwd=tmp_path, env=environment(HOME=tmp_path, TERM="dumb"))
    assert (tmp_path / "typed").read_text().replace("=", " ").splitlines() == [
        "analyze my-trace --format json", "run --keep last -- printenv"]
