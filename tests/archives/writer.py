"""Writes OTF2 archives through libotf2, record by record, as other tools would."""

import pytest

otf2 = pytest.importorskip("_otf2", reason="python3-otf2 is not installed")

NONE = 0xffffffff
CHUNK = 256 * 1024


class Archive:
    """Texts among the fields become strings. Ids are the caller's."""

    def __init__(self, folder, ticks_per_second=10 ** 9, name="traces"):
        self.folder = folder
        self.handle = otf2.Archive_Open(str(folder), name, otf2.FILEMODE_WRITE, CHUNK, CHUNK, otf2.SUBSTRATE_POSIX,
                                        otf2.COMPRESSION_NONE)
        self.flushing = otf2.FlushCallbacks(pre_flush=lambda *_: otf2.FLUSH, post_flush=None)
        otf2.Archive_SetFlushCallbacks(self.handle, self.flushing, None)
        otf2.Archive_SetSerialCollectiveCallbacks(self.handle)
        otf2.Archive_OpenEvtFiles(self.handle)
        otf2.Archive_OpenDefFiles(self.handle)
        self.strings = {}
        self.definitions = [("ClockProperties", (ticks_per_second, 0, 2 ** 62, 2 ** 64 - 1))]
        self.locations = []
        self.define("SystemTreeNode", 0, "cluster", "machine", NONE)
        self.define("SystemTreeNode", 1, "host", "node", 0)

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def define(self, kind, *fields):
        self.definitions.append((kind, [self.string(field) if isinstance(field, str) else field for field in fields]))

    def region(self, number, name, paradigm="MPI", role="FUNCTION", file=""):
        self.define("Region", number, name, name, "", getattr(otf2, f"REGION_ROLE_{role}"),
                    getattr(otf2, f"PARADIGM_{paradigm}"), otf2.REGION_FLAG_NONE, file, 0, 0)

    def group(self, number, kind, members, paradigm="MPI", flags="NONE"):
        self.define("Group", number, "", getattr(otf2, f"GROUP_TYPE_{kind}"), getattr(otf2, f"PARADIGM_{paradigm}"),
                    getattr(otf2, f"GROUP_FLAG_{flags}"), list(members))

    def comm(self, number, name, group):
        self.define("Comm", number, name, group, NONE, otf2.COMM_FLAG_NONE)

    def location(self, number, group, name="Master thread", kind="CPU_THREAD"):
        self.define("Location", number, name, getattr(otf2, f"LOCATION_TYPE_{kind}"), 1, group)
        self.locations.append(Location(self, number))
        return self.locations[-1]

    def ranks(self, *numbers):
        """One location for each rank, and MPI_COMM_WORLD as communicator 0, over group 1."""
        for rank, _ in enumerate(numbers):
            self.define("LocationGroup", rank, f"Rank {rank}", otf2.LOCATION_GROUP_TYPE_PROCESS, 1, NONE)
        locations = [self.location(number, rank) for rank, number in enumerate(numbers)]
        self.group(0, "COMM_LOCATIONS", numbers)
        self.group(1, "COMM_GROUP", range(len(numbers)))
        self.comm(0, "MPI_COMM_WORLD", 1)
        return locations

    def mark(self, time, text):
        markers = otf2.Archive_GetMarkerWriter(self.handle)
        otf2.MarkerWriter_WriteDefMarker(markers, 0, "notes", "note", otf2.SEVERITY_LOW)
        otf2.MarkerWriter_WriteMarker(markers, time, 0, 0, otf2.MARKER_SCOPE_GLOBAL, 0, text)

    def close(self):
        writer = otf2.Archive_GetGlobalDefWriter(self.handle)
        for text, number in self.strings.items():
            otf2.GlobalDefWriter_WriteString(writer, number, text)
        for kind, fields in self.definitions:
            getattr(otf2, f"GlobalDefWriter_Write{kind}")(writer, *fields)
        otf2.Archive_Close(self.handle)
        return self.folder


class Location:
    def __init__(self, archive, number):
        self.events = otf2.Archive_GetEvtWriter(archive.handle, number)
        self.definitions = otf2.Archive_GetDefWriter(archive.handle, number)

    def write(self, time, kind, *fields, attributes=None):
        getattr(otf2, f"EvtWriter_{kind}")(self.events, attributes, time, *fields)

    def call(self, region, begin, end, *records):
        """Records are tuples of a kind and its fields. All but the first come at the end."""
        self.write(begin, "Enter", region)
        for index, record in enumerate(records):
            self.write(end if index else begin, *record)
        self.write(end, "Leave", region)

    def map(self, kind, pairs):
        """A list gives a dense table, and a dictionary a sparse one."""
        is_sparse = isinstance(pairs, dict)
        table = otf2.IdMap_Create(otf2.ID_MAP_SPARSE if is_sparse else otf2.ID_MAP_DENSE, len(pairs))
        for pair in pairs.items() if is_sparse else enumerate(pairs):
            otf2.IdMap_AddIdPair(table, *pair)
        otf2.DefWriter_WriteMappingTable(self.definitions, getattr(otf2, f"MAPPING_{kind}"), table)

    def offset(self, time, offset):
        otf2.DefWriter_WriteClockOffset(self.definitions, time, offset, 0.0)


STEPS = 15_000


def long_exchange(folder, name="traces"):
    """Rank 0 sends rank 1 a message in each step, and both join a barrier. Each file has several chunks."""
    archive = Archive(folder, name=name)
    ranks = archive.ranks(0, 1)
    for number, call in enumerate(("MPI_Send", "MPI_Recv", "MPI_Barrier")):
        archive.region(number, call)
    barrier = [("MpiCollectiveBegin",), ("MpiCollectiveEnd", otf2.COLLECTIVE_OP_BARRIER, 0, NONE, 0, 0)]
    for step in range(STEPS):
        time = 10 ** 15 + step * 1000 + step * step % 89
        ranks[0].call(0, time, time + 100, ("MpiSend", 1, 0, 7, 64))
        ranks[1].call(1, time + 50, time + 200, ("MpiRecv", 0, 0, 7, 64))
        for rank in ranks:
            rank.call(2, time + 300, time + 400 + step % 7, *barrier)
    archive.mark(10 ** 15, "look here")
    return archive.close()
