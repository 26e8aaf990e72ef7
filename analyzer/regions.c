// The table `regions`: calls and time by name.
#include "analyzer/summary.h"

#include <otf2/OTF2_GeneralDefinitions.h>

struct tally {
    uint64_t calls;
    uint64_t inclusive_ns;
    uint64_t exclusive_ns;
    struct reef_spread spread;
    bool is_touched;
};

struct regions {
    const struct reef_trace *trace;
    uint32_t *namesakes;
    struct tally *tallies;
    GArray *touched;
};

static const struct {
    const char *paradigm;
    const char *on;
} families[REEF_FAMILIES] = {
    [REEF_FAMILY_UNKNOWN] = {"unknown", "cpu"}, [REEF_FAMILY_MPI] = {"mpi", "cpu"},
    [REEF_FAMILY_CUDA_CALL] = {"cuda", "cpu"},  [REEF_FAMILY_KERNEL] = {"cuda", "gpu"},
    [REEF_FAMILY_MEMSET] = {"cuda", "gpu"},     [REEF_FAMILY_GRAPH] = {"cuda", "gpu"},
    [REEF_FAMILY_FAULTS] = {"cuda", "gpu"},     [REEF_FAMILY_NCCL] = {"nccl", "cpu"},
    [REEF_FAMILY_NVTX] = {"nvtx", "cpu"},       [REEF_FAMILY_USER] = {"user", "cpu"},
    [REEF_FAMILY_KOKKOS] = {"kokkos", "cpu"},   [REEF_FAMILY_COMPILER] = {"compiler", "cpu"},
    [REEF_FAMILY_OPENMP] = {"openmp", "cpu"},   [REEF_FAMILY_PTHREAD] = {"pthread", "cpu"},
    [REEF_FAMILY_IO] = {"io", "cpu"},
};

static const char *paradigm_of(const struct reef_region *region)
{
    static const char *const of_other_tools[UINT8_MAX + 1] = {
        [OTF2_PARADIGM_HIP] = "hip",           [OTF2_PARADIGM_OPENCL] = "opencl",
        [OTF2_PARADIGM_OPENACC] = "openacc",   [OTF2_PARADIGM_SHMEM] = "shmem",
        [OTF2_PARADIGM_SAMPLING] = "sampling", [OTF2_PARADIGM_MEASUREMENT_SYSTEM] = "measurement",
    };
    return of_other_tools[region->paradigm] ? of_other_tools[region->paradigm]
                                            : families[region->family].paradigm;
}

uint32_t *reef_region_namesakes(const struct reef_trace *trace)
{
    struct first {
        struct reef_key key;
        uint32_t id_plus_one;
    };
    g_autoptr(GHashTable) firsts = reef_keyed_new(g_free);
    uint32_t *namesakes = g_new(uint32_t, trace->regions->len);
    for (guint id = 0; id < trace->regions->len; id++) {
        // Names are interned, so equal ones have one address.
        const struct reef_region *region = reef_region_at(trace, id);
        struct first *first = reef_keyed_ensure(
            firsts, REEF_KEY(REEF_WIDE((uintptr_t)region->name), region->paradigm, region->family),
            sizeof *first);
        if (!first->id_plus_one)
            first->id_plus_one = id + 1;
        namesakes[id] = first->id_plus_one - 1;
    }
    return namesakes;
}

static void *create(const struct reef_trace *trace)
{
    struct regions *regions = g_new(struct regions, 1);
    *regions =
        (struct regions){trace, reef_region_namesakes(trace), g_new0(struct tally, trace->regions->len),
                         g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return regions;
}

static void destroy(void *state)
{
    struct regions *regions = state;
    g_array_unref(regions->touched);
    g_free(regions->namesakes);
    g_free(regions->tallies);
    g_free(regions);
}

REEF_INLINE_ACROSS void reef_regions_see_leave(void *state, const struct reef_location_reader *reader,
                                               const struct reef_event *event)
{
    struct regions *regions = state;
    const struct reef_open_region *left = reader->left;
    uint32_t id = regions->namesakes[left->region];
    struct tally *tally = &regions->tallies[id];
    if (G_UNLIKELY(!tally->is_touched)) {
        g_array_append_vals(regions->touched, &(uint32_t){id}, 1);
        tally->is_touched = true;
    }
    tally->calls += reef_event_attribute(event, REEF_ATTRIBUTE_CALLS, 1);
    tally->inclusive_ns += left->inclusive_ns;
    tally->exclusive_ns += left->exclusive_ns;
}

static void carry(void *data, struct reef_carrier *carrier)
{
    struct regions *regions = data;
    reef_carry_array(carrier, regions->touched);
    for (guint i = 0; i < regions->touched->len; i++)
        REEF_CARRY(carrier, &regions->tallies[g_array_index(regions->touched, uint32_t, i)]);
}

static void merge(void *total_state, void *state, uint32_t process)
{
    struct regions *totals = total_state;
    struct regions *regions = state;
    for (guint i = 0; i < regions->touched->len; i++) {
        uint32_t id = g_array_index(regions->touched, uint32_t, i);
        struct tally *total = &totals->tallies[id];
        struct tally *tally = &regions->tallies[id];
        total->is_touched = true;
        total->calls += tally->calls;
        total->inclusive_ns += tally->inclusive_ns;
        total->exclusive_ns += tally->exclusive_ns;
        reef_spread_add(&total->spread, totals->trace, process, tally->inclusive_ns);
        *tally = (struct tally){0};
    }
    g_array_set_size(regions->touched, 0);
}

static void report(void *state, struct reef_findings *findings)
{
    static const struct reef_column columns[] = {
        {"name", REEF_COLUMN_NAME, "name"},
        {"paradigm", REEF_COLUMN_WORD, NULL},
        {"calls", REEF_COLUMN_COUNT, "calls"},
        {"inclusive_ns", REEF_COLUMN_TIME, "total"},
        {"exclusive_ns", REEF_COLUMN_TIME, "own"},
        REEF_SPREAD_COLUMNS("ns", REEF_COLUMN_TIME),
        {"on", REEF_COLUMN_WORD, NULL},
    };
    const struct regions *regions = state;
    struct reef_table *table = reef_report_add(findings->report, "regions", columns, G_N_ELEMENTS(columns));
    for (guint id = 0; id < regions->trace->regions->len; id++) {
        struct tally *tally = &regions->tallies[id];
        const struct reef_region *region = reef_region_at(regions->trace, id);
        if (!tally->is_touched)
            continue;
        reef_spread_finish(&tally->spread, regions->trace);
        REEF_ADD_ROW(table, REEF_T(region->name), REEF_T(paradigm_of(region)), REEF_N(tally->calls),
                     REEF_N(tally->inclusive_ns), REEF_N(tally->exclusive_ns),
                     REEF_SPREAD_CELLS(tally->spread), REEF_T(families[region->family].on));
    }
    reef_table_sort(table, "inclusive_ns");
}

const struct reef_summary reef_regions_summary = {
    .needed_for = REEF_NEED_REGIONS,
    .create = create,
    .destroy = destroy,
    .carry = carry,
    .merge = merge,
    .report = report,
};
