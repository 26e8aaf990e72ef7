"""Reads the commands and their options from reeftrace's own --help."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass

OPTION = re.compile(r"  (?:(-\w), )?(--[\w-]+)(?:=(\S+))? +(\S.*)")


@dataclass
class Option:
    letter: str
    name: str
    value: str  # empty for a switch
    text: str

    def spellings(self) -> list[str]:
        return [self.letter, self.name] if self.letter else [self.name]

    def takes_path(self) -> bool:
        return self.value in ("DIR", "FILE", "OUT")


@dataclass
class Command:
    name: str
    summary: str
    synopsis: str
    description: list[str]
    options: list[Option]
    examples: list[str]

    def runs_a_program(self) -> bool:
        return "COMMAND" in self.synopsis

    def choices(self, option: Option) -> list[str]:
        """The words that the option takes, if the help lists them all."""
        if "|" in option.value:
            return option.value.split("|")
        if option.value == "FORMAT":
            return re.split(r", | or ", re.sub(r" \(.*?\)", "", option.text))
        tables = [line for line in self.description if line.startswith("Tables: ")]
        return re.split(r"[:,] ", tables[0])[1:] if option.name == "--table" else []


def _help_of(*command: str) -> str:
    # A build may itself run under a launcher, or with a sanitizer.
    environment = dict(os.environ, REEFTRACE_MPI="0", ASAN_OPTIONS="detect_leaks=0")
    return subprocess.check_output([*command, "--help"], env=environment, encoding="utf-8")


def _section(text: str, heading: str) -> list[str]:
    return text.split(heading + ":\n")[1].split("\n\n")[0].splitlines()


def _option(line: str) -> Option:
    match = OPTION.fullmatch(line)
    if not match:
        raise ValueError(f"--help has a line that is no option: {line!r}")
    return Option(*match.groups(""))


def _command(program: str, name: str, summary: str) -> Command:
    text = _help_of(program, name)
    return Command(name, summary, _section(text, "Usage")[0].strip(), text.split("\n\n")[1].splitlines(),
                   [_option(line) for line in _section(text, "Options")],
                   [line.strip() for line in _section(text, "Examples")])


def read_commands(program: str) -> list[Command]:
    return [_command(program, *line.split(maxsplit=1)) for line in _section(_help_of(program), "Commands")]
