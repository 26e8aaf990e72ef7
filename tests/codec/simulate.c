// Writes the trace of a made-up job: simulate FOLDER RANKS STEPS [later|alone]
//
// Eight ranks share a node. Each node's counter has its own origin and rate, and every other node's real
// time is stepped by 100 s in mid-run. Each rank numbers its regions and communicators in its own way.
// In every step of 1 ms, rank r sends r + 1 bytes to the next rank, which has them 100 us later, and then
// spends 200 us in an MPI_Allreduce of its row of 32 ranks and 100 us in one of its column.
// `later` adds records, fields and definitions that only a later version could know. `alone` writes rank 0
// only.
#include "trace_writer.h"

#include <glib.h>
#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

enum { PER_NODE = 8, ROW = 32, STEP_NS = 1000000, START_NS = 5000000 };
enum { SEND, RECV, ALLREDUCE, REGIONS };
enum { WORLD, MY_ROW, MY_COLUMN, COMMS };

static uint32_t ranks;
static uint64_t steps;
static bool is_later;

static struct {
    uint32_t rank;
    struct process_writer files;
    struct stream_writer stream;
} self;

static uint64_t ticks_at(uint64_t true_ns)
{
    uint64_t node = self.rank / PER_NODE;
    return (node + 1) * 7919000000000 + true_ns * (600 + node * 37 % 600) / 1000;
}

static uint32_t own_id(uint32_t id, uint32_t count)
{
    return (id + self.rank) % count;
}

static void note_status(uint64_t true_ns, uint64_t stages)
{
    uint64_t node = self.rank / PER_NODE;
    uint64_t step_ns = stages && node % 2 ? 100000000000 : 0;
    define_status(&self.files, (struct reef_status){.ticks = ticks_at(true_ns),
                                                    .monotonic_ns = node * 3600000000000 + true_ns,
                                                    .realtime_ns = 1700000000000000000 + true_ns + step_ns,
                                                    .stages = stages,
                                                    .frames_written = self.files.frames});
}

static void split(uint32_t comm, uint32_t first, uint32_t stride, uint32_t count)
{
    define_split(&self.files, own_id(comm, COMMS), own_id(WORLD, COMMS), comm, first, stride, count);
}

static void introduce(void)
{
    static const char *const names[REGIONS] = {"MPI_Send", "MPI_Recv", "MPI_Allreduce"};
    g_autofree char *host = g_strdup_printf("node%u", self.rank / PER_NODE);
    define(&self.files, REEF_DEFINE_PROCESS,
           REEF_NUMBERS(1000 + self.rank, 1, REEF_CLOCK_CPU_COUNTER, self.rank, ranks),
           REEF_TEXTS(host, host, "simulated"));
    note_status(self.rank * 1000ULL, 0);
    define(&self.files, REEF_DEFINE_RANK, REEF_NUMBERS(self.rank, ranks), REEF_NO_TEXTS);
    for (uint32_t region = 0; region < REGIONS; region++)
        define(
            &self.files, REEF_DEFINE_REGION,
            REEF_NUMBERS(own_id(region, REGIONS),
                         region == ALLREDUCE ? OTF2_REGION_ROLE_COLL_ALL2ALL : OTF2_REGION_ROLE_POINT2POINT,
                         OTF2_PARADIGM_MPI, 42),
            (const char *const[]){names[region], REEF_FILE_MPI, "a later text"}, 2 + is_later);
    define(&self.files, REEF_DEFINE_COMM, REEF_NUMBERS(own_id(WORLD, COMMS), REEF_COMM_WORLD), REEF_NO_TEXTS);
    split(MY_ROW, self.rank / ROW * ROW, 1, ROW);
    split(MY_COLUMN, self.rank % ROW, ROW, ranks / ROW);
    if (is_later)
        define(&self.files, (enum reef_definition_type)200, REEF_NUMBERS(1, 2, 3), REEF_TEXTS("later"));
}

static void enter(uint32_t region, uint64_t true_ns)
{
    stream_stamp(&self.stream, ticks_at(true_ns));
    stream_enter(&self.stream, own_id(region, REGIONS));
}

static void come_back(uint64_t true_ns)
{
    stream_stamp(&self.stream, ticks_at(true_ns));
}

static struct reef_collective begin_allreduce(uint32_t comm, uint64_t size, uint64_t from_ns)
{
    struct reef_collective collective = {OTF2_COLLECTIVE_OP_ALLREDUCE, own_id(comm, COMMS), REEF_NONE,
                                         8 * size, 8 * size};
    enter(ALLREDUCE, from_ns);
    stream_begin_collective(&self.stream, &collective);
    return collective;
}

static void allreduce(uint32_t comm, uint64_t size, uint64_t from_ns, uint64_t until_ns)
{
    struct reef_collective collective = begin_allreduce(comm, size, from_ns);
    come_back(until_ns);
    reef_write_collective(&self.stream.pen, REEF_MPI_COLLECTIVE_END, &collective, 0);
    stream_leave(&self.stream);
}

static void write_later_records(void)
{
    uint8_t *fields = reef_pen_begin(&self.stream.pen, (enum reef_record)200);
    reef_pen_number(&self.stream.pen, UINT64_MAX / 3);
    reef_pen_end(&self.stream.pen, fields);
    uint8_t *list = reef_pen_attributes(&self.stream.pen);
    list[1]++;
    reef_pen_number(&self.stream.pen, 1000);
    reef_pen_byte(&self.stream.pen, OTF2_TYPE_UINT32);
    reef_pen_number(&self.stream.pen, 7);
    reef_pen_end(&self.stream.pen, list);
}

static void step(uint64_t now)
{
    uint32_t previous = (self.rank + ranks - 1) % ranks;
    enter(SEND, now);
    reef_write_message(&self.stream.pen, REEF_MPI_SEND,
                       (struct reef_envelope){(self.rank + 1) % ranks, own_id(WORLD, COMMS), 3},
                       self.rank + 1, 0);
    come_back(now + 10000);
    if (is_later)
        write_later_records();
    stream_leave(&self.stream);
    enter(RECV, now + 20000);
    come_back(now + 100000);
    reef_write_message(&self.stream.pen, REEF_MPI_RECV,
                       (struct reef_envelope){previous, own_id(WORLD, COMMS), 3}, previous + 1, 0);
    stream_leave(&self.stream);
    allreduce(MY_ROW, ROW, now + 200000, now + 400000);
    allreduce(MY_COLUMN, ranks / ROW, now + 500000, now + 600000);
}

int main(int argc, char **argv)
{
    ranks = argc > 3 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    if (ranks == 0 || ranks % ROW != 0) {
        fputs("usage: simulate FOLDER RANKS STEPS [later|alone], with a multiple of 32 ranks\n", stderr);
        return 2;
    }
    steps = strtoull(argv[3], NULL, 10);
    is_later = argc > 4 && strcmp(argv[4], "later") == 0;
    uint32_t written = argc > 4 && strcmp(argv[4], "alone") == 0 ? 1 : ranks;
    write_anchor(argv[1]);
    for (self.rank = 0; self.rank < written; self.rank++) {
        self.files = open_process(argv[1], self.rank);
        introduce();
        stream_start(&self.stream, &self.files, 0, REEF_SOURCE_INLINE, ticks_at(START_NS));
        for (uint64_t i = 0; i < steps; i++)
            step(START_NS + i * STEP_NS);
        if (written < ranks)
            begin_allreduce(WORLD, ranks, START_NS + steps * STEP_NS);
        stream_finish(&self.stream);
        note_status(START_NS + steps * STEP_NS,
                    written < ranks ? REEF_STAGE_MPI_STARTED
                                    : REEF_STAGE_MPI_STARTED | REEF_STAGE_MPI_FINALIZED | REEF_STAGE_EXITED);
        close_process(&self.files);
    }
    return 0;
}
