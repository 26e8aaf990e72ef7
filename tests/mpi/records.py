"""An exported trace as otf2-print, which shares no code with reeftrace, sees it."""

import re
from dataclasses import dataclass

from harness import installed, run

RANK_BITS = 32


@dataclass
class Record:
    kind: str
    location: int
    time: int
    call: str
    text: str

    @property
    def rank(self):
        return self.location % 2 ** RANK_BITS

    def __getitem__(self, field):
        """A number, a name, a constant or a set of flags."""
        pattern = rf'(?:^|, ){field}: (?:(-?\d+)|"([^"]*)"|(\w+|{{[^}}]*}}))'
        number, name, constant = re.search(pattern, self.text).groups()
        return int(number) if number else constant or name

    def reference(self, field):
        """The id of what a field names. A peer's id is its world rank."""
        return int(re.search(rf"(?:^|, ){field}: [^<]*<(\d+)>", self.text)[1])

    def attribute(self, name):
        found = re.search(rf'\("{name}" <\d+>; \w+; (\d+)\)', self.text)
        return found and int(found[1])


def read_records(anchor):
    records = []
    open_calls = {}
    samples = re.findall(r'LOCATION +(\d+) +Name: "[^"]*: samples"', run(installed("otf2-print"), "-G", anchor).stdout)
    for line in run("otf2-print", anchor).stdout.splitlines():
        if (event := re.match(r"([A-Z_]+) +(\d+) +(\d+) *(.*)", line)) and event[2] not in samples:
            record = Record(event[1], int(event[2]), int(event[3]), None, event[4])
            calls = open_calls.setdefault(record.location, [None])
            if record.kind == "ENTER":
                calls.append(record["Region"])
            record.call = calls.pop() if record.kind == "LEAVE" else calls[-1]
            records.append(record)
        elif "ADDITIONAL ATTRIBUTES" in line:
            records[-1].text += " " + line.strip()
    return records
