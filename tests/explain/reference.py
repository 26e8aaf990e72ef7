"""The analysis that docs/waits.md describes, done slowly: tick by tick, from a simulation's own truth."""

from collections import Counter, defaultdict, namedtuple

from explain.simulation import TICK_NS

Wait = namedtuple("Wait", "location kind region begin end cause counts")


def ends_most_of(time, begin, end):
    return time > begin and end - time <= (end - begin) * TICK_NS // 4 / TICK_NS


def wait_of(call):
    def latest(moments):
        in_time = [moment for moment in moments if moment[0] <= call.end and moment[1] != call.location]
        return max(in_time, key=lambda moment: (moment[0], moment[2] == "late_sender"), default=(0, None, None))

    chosen = latest(call.needed)
    if chosen[0] <= call.begin or ends_most_of(latest(call.receivers)[0], chosen[0], call.end):
        chosen = latest(call.receivers)
    if ends_most_of(latest(call.possible)[0], max(chosen[0], call.begin), call.end):
        chosen = latest(call.possible)
    return Wait(call.location, chosen[2], call.name, call.begin, chosen[0], chosen[1], True)


def divide(total, weights):
    """Shares that add up to the total, in the order of the keys."""
    shares, weighed, given = {}, 0, 0
    for key in sorted(weights):
        weighed += weights[key]
        shares[key] = total * weighed // sum(weights.values()) - given
        given += shares[key]
    return shares


class Reference:
    """The tick t lasts from t - 1 to t."""

    def __init__(self, simulation):
        self.ends = simulation.ends
        self.doing, self.held_by = defaultdict(dict), defaultdict(dict)
        self.waits = []
        free_since = defaultdict(int)
        for each in simulation.stretches:
            self.doing[each.location].update(dict.fromkeys(range(each.begin + 1, each.end + 1), each.name))
            free = free_since[each.location]
            wait = wait_of(each) if not each.launch else Wait(
                each.location, "gpu_idle", each.launch.name, free, each.launch.end, each.launch.location, free > 0)
            free_since[each.location] = each.end
            if wait.end > wait.begin:
                self.waits.append(wait)
                self.held_by[each.location].update(dict.fromkeys(range(wait.begin + 1, wait.end + 1), wait.cause))

    def name_at(self, location, tick):
        return self.doing[location].get(tick, "(launch delay)" if location[1] else "(CPU code)")

    def way_back(self, location, last, first, goal=None):
        """(location, name) for each tick, latest first. It stops on meeting the wait `goal` before that began."""
        way = []
        for tick in range(last, first, -1):
            while not (goal and location == goal.location and tick <= goal.begin):
                if tick not in self.held_by[location]:
                    way.append((location, self.name_at(location, tick)))
                    break
                location = self.held_by[location][tick]
            else:
                break
        return way

    def critical_path(self):
        """Nanoseconds by rank, name and resource."""
        path = Counter()
        for (rank, stream), name in self.way_back((self.ends.index(max(self.ends)), 0), max(self.ends), 0):
            path[rank, name, "gpu" if stream else "network" if name.startswith("MPI_") else "cpu"] += TICK_NS
        return dict(path)

    def root_causes(self):
        """Nanoseconds by kind, rank, region, the cause's rank, and cause."""
        waited, theirs, own = Counter(), defaultdict(Counter), defaultdict(Counter)
        met = defaultdict(int)
        for wait in (wait for wait in self.waits if wait.counts):
            call, in_mpi = (wait.kind, wait.location[0], wait.region), not wait.kind.startswith("gpu")
            waited[call] += (wait.end - wait.begin) * TICK_NS
            way = self.way_back(wait.cause, wait.end, met[wait.location] if in_mpi else wait.begin, wait)
            theirs[call].update((name, location[0]) for location, name in way)
            own[call].update(name for _, name in self.way_back(wait.location, wait.begin, wait.end - len(way)))
            met[wait.location] = wait.end if in_mpi else met[wait.location]
        rows = {}
        for call, total in waited.items():
            by_name = defaultdict(dict)
            for (name, rank), ticks in theirs[call].items():
                by_name[name][rank] = ticks
            excess = {name: max(0, sum(ranks.values()) - own[call][name]) for name, ranks in by_name.items()}
            for name, share in divide(total, excess).items():
                rows.update({(*call, rank, name): part for rank, part in divide(share, by_name[name]).items() if part})
        return rows

    def outside_mpi(self, rank):
        names = (self.name_at((rank, 0), tick) for tick in range(1, self.ends[rank] + 1))
        return TICK_NS * sum(not name.startswith("MPI_") for name in names)
