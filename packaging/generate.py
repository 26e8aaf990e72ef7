#!/usr/bin/env python3
"""Fills a template with what reeftrace's --help says: generate.py REEFTRACE VERSION TEMPLATE OUTPUT"""

from __future__ import annotations

import re
import shlex
import sys
from pathlib import Path
from typing import Iterator

from usage import Command, Option, read_commands


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def manual_synopsis(command: Command) -> Iterator[str]:
    yield f"\\fBreeftrace {command.name}\\fR {roff(command.synopsis.split(maxsplit=2)[2])}\n.br"


def manual_section(command: Command) -> Iterator[str]:
    yield f".SS reeftrace {command.name}"
    for line in command.description:
        yield (".PP\n" if line.startswith("Tables:") else "") + roff(line)
    for option in command.options:
        names = ", ".join(f"\\fB{roff(spelling)}\\fR" for spelling in option.spellings())
        value = f" \\fI{roff(option.value)}\\fR" if option.value else ""
        yield f".TP\n{names}{value}\n{roff(option.text)}"
    yield from (".PP", ".RS 4", ".EX", *map(roff, command.examples), ".EE", ".RE")


def bash_cases(command: Command) -> Iterator[str]:
    for option in command.options:
        if option.value:
            patterns = " | ".join(f"{command.name}:{spelling}" for spelling in option.spellings())
            answer = "PATH" if option.takes_path() else " ".join(command.choices(option))
            yield f"    {patterns}) echo '{answer}' ;;"
    yield f"    {command.name}:) echo '{' '.join(option.name for option in command.options)}' ;;"


def zsh_specification(command: Command, option: Option, spelling: str) -> str:
    text = re.sub(r"([][:\\])", r"\\\1", option.text)
    if not option.value:
        return f"{spelling}[{text}]"
    choices = " ".join(command.choices(option))
    action = f"({choices})" if choices else "_files" if option.takes_path() else " "
    if option.value.endswith(",...") and choices:
        action = f"_values -s , name {choices}"
    return f"{spelling}{'=' if spelling == option.name else '+'}[{text}]:{option.value}:{action}"


def zsh_cases(command: Command) -> Iterator[str]:
    words = [zsh_specification(command, option, spelling)
             for option in command.options for spelling in option.spellings()]
    if "TRACE -- COMMAND" in command.synopsis:
        words.append("1:trace:_files")
    words.append("*::command:_normal" if command.runs_a_program() else "*:path:_files")
    yield f"({command.name}) _arguments -S {' '.join(map(shlex.quote, words))} ;;"


def zsh_commands(command: Command) -> Iterator[str]:
    yield "    " + shlex.quote(f"{command.name}:{command.summary}")


def fish_lines(command: Command) -> Iterator[str]:
    yield f"complete -c reeftrace -n __fish_use_subcommand -f -a {command.name} -d {shlex.quote(command.summary)}"
    for option in command.options:
        words = ["-n", f"__reeftrace_in {command.name}", "-l", option.name[2:], "-d", option.text]
        if option.letter:
            words += ["-s", option.letter[1]]
        if option.value:
            words += ["-r"] if option.takes_path() else ["-x", "-a", " ".join(command.choices(option))]
        yield "complete -c reeftrace " + " ".join(map(shlex.quote, words))


# Each stands in a template as @name@, and is written once for every command.
PARTS = (manual_synopsis, manual_section, bash_cases, zsh_cases, zsh_commands, fish_lines)


def main() -> None:
    program, version, template, output = sys.argv[1:]
    commands = read_commands(program)
    fields = {part.__name__: "\n".join(line for command in commands for line in part(command)) for part in PARTS}
    fields.update(version=version, commands=" ".join(command.name for command in commands))
    text = re.sub(r"(?:# )?@(\w+)@", lambda match: fields[match[1]], Path(template).read_text(encoding="utf-8"))
    Path(output).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
