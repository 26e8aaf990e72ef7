#!/usr/bin/env python3
"""Joins the page's sources into one document, as a string for C: embed.py FOLDER OUTPUT DEPFILE

The modules may use `import { a, b } from "./file.js";`, and `export` before a function, class or const.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";$', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)
STYLES = ["vendor/uplot/uPlot.min.css", "page/theme.css", "page/page.css", "page/views.css"]


class Sources:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.used: list[Path] = []
        self.modules: dict[str, str] = {}

    def read(self, name: str) -> str:
        self.used.append(self.folder / name)
        return self.used[-1].read_text(encoding="utf-8")

    def add_module(self, name: str) -> None:
        """Adds it after those that it imports, each in a scope of its own."""
        source = self.read(f"page/{name}")
        for _, needed in IMPORT.findall(source):
            if needed not in self.modules:
                self.add_module(needed)
        body = EXPORT.sub("", IMPORT.sub(r'const \1 = modules["\2"];', source))
        exports = ", ".join(EXPORT.findall(source))
        self.modules[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'

    def document(self) -> str:
        self.add_module("main.js")
        script = (f'/* uPlot\n{self.read("vendor/uplot/LICENSE")}*/\n{self.read("vendor/uplot/uPlot.iife.min.js")}\n'
                  f'const modules = {{}};\n{"".join(self.modules.values())}')
        parts = {
            "STYLE": "\n".join(map(self.read, STYLES)),
            "SCRIPT": script,
            "SCRIPT_HASH": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        }
        html = self.read("page/page.html")
        return re.sub(r"@(\w+)@", lambda match: parts[match[1]], html[:html.index("</body>")])


def main(folder: str, output: str, depfile: str) -> None:
    sources = Sources(Path(folder))
    lines = sources.document().encode().splitlines(keepends=True)
    literals = "\n".join('"' + "".join(f"\\{byte:o}" for byte in line) + '"' for line in lines)
    Path(output).write_text(f"const char reef_page_sources[] =\n{literals};\n")
    needs = " ".join(str(path).replace(" ", "\\ ") for path in sources.used)
    Path(depfile).write_text(f"{output}: {needs}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
