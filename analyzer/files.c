// The table `files`: what was read from each file and written to it, by POSIX calls or MPI-IO.
#include "analyzer/summary.h"

#include <otf2/OTF2_Events.h>

enum { MODES = OTF2_IO_OPERATION_MODE_FLUSH + 1 };

struct traffic {
    uint64_t calls;
    uint64_t bytes;
    uint64_t time_ns;
};

struct file {
    struct reef_key key; // path, is POSIX
    uint32_t handle;     // one that has the path
    uint64_t processes;
    struct traffic traffic[MODES];
};

struct operation {
    struct reef_key key; // file, id
    uint64_t began_ns;
    uint8_t mode;
};

struct files {
    const struct reef_trace *trace;
    GHashTable *files;
    GHashTable *under_way;
};

static void *create(const struct reef_trace *trace)
{
    struct files *state = g_new(struct files, 1);
    *state = (struct files){trace, reef_keyed_new(g_free), reef_keyed_new(g_free)};
    return state;
}

static void destroy(void *data)
{
    struct files *state = data;
    g_hash_table_unref(state->files);
    g_hash_table_unref(state->under_way);
    g_free(state);
}

// Texts are interned, so equal paths have one address.
static struct file *tally_of(struct files *state, uint32_t handle)
{
    const struct reef_file *defined = reef_file_at(state->trace, handle);
    struct file *file = reef_keyed_ensure(
        state->files, REEF_KEY(REEF_WIDE((uintptr_t)defined->path), defined->comm == REEF_NONE),
        sizeof *file);
    file->handle = handle;
    return file;
}

static void see(void *data, const struct reef_location_reader *reader, const struct reef_event *event)
{
    enum { BEGIN_MODE = 1, BEGIN_ID = 4, CANCELLED_ID = 1, COMPLETE_BYTES = 1, COMPLETE_ID = 2 };
    (void)reader;
    struct files *state = data;
    uint32_t handle = (uint32_t)event->field[REEF_HANDLE_FIELD];
    if (event->type == REEF_IO_OPERATION_BEGIN) {
        struct operation *begun = reef_keyed_ensure(
            state->under_way, REEF_KEY(handle, REEF_WIDE(event->field[BEGIN_ID])), sizeof *begun);
        begun->began_ns = event->time;
        begun->mode = (uint8_t)event->field[BEGIN_MODE];
        return;
    }
    bool completes = event->type == REEF_IO_OPERATION_COMPLETE;
    uint64_t id = event->field[completes ? COMPLETE_ID : CANCELLED_ID];
    const struct operation *begun = reef_keyed_find(state->under_way, REEF_KEY(handle, REEF_WIDE(id)));
    if (begun && completes && begun->mode < MODES) {
        struct traffic *traffic = &tally_of(state, handle)->traffic[begun->mode];
        traffic->calls += reef_event_attribute(event, REEF_ATTRIBUTE_PARTS, 1);
        traffic->bytes += event->field[COMPLETE_BYTES];
        traffic->time_ns += event->time - begun->began_ns;
    }
    if (begun)
        g_hash_table_remove(state->under_way, begun);
}

static void carry(void *data, struct reef_carrier *carrier)
{
    reef_carry_keyed(carrier, ((struct files *)data)->files, sizeof(struct file), NULL);
}

static void merge(void *total, void *data, uint32_t process)
{
    (void)process;
    struct files *state = data;
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->files);
    for (const struct file *file; g_hash_table_iter_next(&each, (void **)&file, NULL);) {
        struct file *sum = tally_of(total, file->handle);
        sum->processes++;
        for (int mode = 0; mode < MODES; mode++) {
            sum->traffic[mode].calls += file->traffic[mode].calls;
            sum->traffic[mode].bytes += file->traffic[mode].bytes;
            sum->traffic[mode].time_ns += file->traffic[mode].time_ns;
        }
    }
}

static void reset(void *data)
{
    struct files *state = data;
    g_hash_table_remove_all(state->files);
    g_hash_table_remove_all(state->under_way);
}

static void report(void *data, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"path", REEF_COLUMN_NAME, "file"},        {"via", REEF_COLUMN_WORD, "via"},
        {"processes", REEF_COLUMN_COUNT, NULL},    {"reads", REEF_COLUMN_COUNT, "reads"},
        {"read_bytes", REEF_COLUMN_BYTES, "read"}, {"read_ns", REEF_COLUMN_TIME, NULL},
        {"writes", REEF_COLUMN_COUNT, "writes"},   {"written_bytes", REEF_COLUMN_BYTES, "written"},
        {"write_ns", REEF_COLUMN_TIME, NULL},      {"sync_ns", REEF_COLUMN_TIME, NULL},
        {"total_ns", REEF_COLUMN_TIME, "time"},
    };
    struct reef_table *table = reef_report_add(findings->report, "files", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) all = reef_keyed_sorted(((struct files *)data)->files);
    for (guint i = 0; i < all->len; i++) {
        const struct file *file = all->pdata[i];
        const struct reef_file *defined = reef_file_at(findings->trace, file->handle);
        const struct traffic *in = &file->traffic[OTF2_IO_OPERATION_MODE_READ];
        const struct traffic *out = &file->traffic[OTF2_IO_OPERATION_MODE_WRITE];
        uint64_t sync_ns = file->traffic[OTF2_IO_OPERATION_MODE_FLUSH].time_ns;
        REEF_ADD_ROW(table, REEF_T(defined->path), REEF_T(defined->comm == REEF_NONE ? "posix" : "mpi"),
                     REEF_N(file->processes), REEF_N(in->calls), REEF_N(in->bytes), REEF_N(in->time_ns),
                     REEF_N(out->calls), REEF_N(out->bytes), REEF_N(out->time_ns), REEF_N(sync_ns),
                     REEF_N(in->time_ns + out->time_ns + sync_ns));
    }
    reef_table_sort(table, "total_ns");
}

const struct reef_summary reef_files_summary = {
    .needed_for = REEF_NEED_FILES,
    .records = (const uint8_t[]){REEF_IO_OPERATION_BEGIN, REEF_IO_OPERATION_COMPLETE,
                                 REEF_IO_OPERATION_CANCELLED, 0},
    .create = create,
    .destroy = destroy,
    .see = see,
    .carry = carry,
    .merge = merge,
    .reset = reset,
    .report = report,
};
