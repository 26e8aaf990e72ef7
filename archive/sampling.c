#include "archive/sampling.h"

#include "archive/parcel.h"

// Far more than any process has. Every address is compared with each of them.
enum { MOST_RANGES = 1 << 14 };

struct range {
    uint64_t start;
    uint64_t size;
    struct reef_load first;
    GArray *later; // by time; NULL unless others were loaded there
};

static void free_thread(void *data)
{
    struct reef_sampled_thread *thread = data;
    reef_frame_list_clear(&thread->frames);
    g_array_unref(thread->blocked_stack);
    g_free(thread);
}

static void clear_range(void *range)
{
    g_clear_pointer(&((struct range *)range)->later, g_array_unref);
}

void reef_sampling_clear(struct reef_sampling *sampling)
{
    g_clear_pointer(&sampling->threads, g_hash_table_unref);
    reef_sampling_drop_modules(sampling);
}

struct reef_sampled_thread *reef_sampling_add_thread(struct reef_sampling *sampling, uint32_t local_id)
{
    if (!sampling->threads)
        sampling->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    struct reef_sampled_thread *thread = g_hash_table_lookup(sampling->threads, GUINT_TO_POINTER(local_id));
    if (!thread) {
        thread = g_new0(struct reef_sampled_thread, 1);
        thread->blocked_stack = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        g_hash_table_insert(sampling->threads, GUINT_TO_POINTER(local_id), thread);
    }
    return thread;
}

const struct reef_sampled_thread *reef_sampled_thread_at(const struct reef_trace *trace, uint32_t location)
{
    const struct reef_location *place = reef_location_at(trace, location);
    GHashTable *threads = reef_process_at(trace, place->process)->sampling.threads;
    return threads ? g_hash_table_lookup(threads, GUINT_TO_POINTER(place->local_id)) : NULL;
}

const struct reef_module *reef_add_module(struct reef_trace *trace, struct reef_module module)
{
    struct reef_module *copy = g_new(struct reef_module, 1);
    *copy = module;
    copy->id = trace->modules->len;
    g_ptr_array_add(trace->modules, copy);
    return copy;
}

static guint range_count(const struct reef_sampling *sampling)
{
    return sampling->ranges ? sampling->ranges->len : 0;
}

static struct range *range_at(const struct reef_sampling *sampling, guint index)
{
    return &g_array_index(sampling->ranges, struct range, index);
}

static guint loads_in(const struct range *range)
{
    return 1 + (range->later ? range->later->len : 0);
}

static struct reef_load *load_at(struct range *range, guint index)
{
    return index == 0 ? &range->first : &g_array_index(range->later, struct reef_load, index - 1);
}

bool reef_sampling_add_module(struct reef_sampling *sampling, uint64_t start, uint64_t size,
                              struct reef_load load)
{
    for (guint i = 0; i < range_count(sampling); i++) {
        struct range *range = range_at(sampling, i);
        sampling->reuses_addresses |= start - range->start < range->size || range->start - start < size;
        if (range->start != start || range->size != size)
            continue;
        if (!range->later)
            range->later = g_array_new(FALSE, FALSE, sizeof load);
        g_array_append_val(range->later, load);
        return true;
    }
    if (range_count(sampling) == MOST_RANGES)
        return false;
    if (!sampling->ranges) {
        sampling->ranges = g_array_new(FALSE, FALSE, sizeof(struct range));
        g_array_set_clear_func(sampling->ranges, clear_range);
    }
    g_array_append_vals(sampling->ranges, &(struct range){start, size, load, NULL}, 1);
    return true;
}

void reef_sampling_drop_modules(struct reef_sampling *sampling)
{
    g_clear_pointer(&sampling->ranges, g_array_unref);
}

struct travelling_load {
    uint64_t start;
    uint64_t size;
    uint64_t module;
    uint64_t bias;
    uint64_t since_ns;
};

void reef_sampling_put_modules(const struct reef_sampling *sampling, GByteArray *parcel)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct travelling_load));
    for (guint i = 0; i < range_count(sampling); i++) {
        struct range *range = range_at(sampling, i);
        for (guint k = 0; k < loads_in(range); k++) {
            const struct reef_load *load = load_at(range, k);
            struct travelling_load each = {range->start, range->size, load->module->id, load->bias,
                                           load->since_ns};
            g_array_append_val(all, each);
        }
    }
    reef_put_array(parcel, all);
}

void reef_sampling_take_modules(struct reef_sampling *sampling, const struct reef_trace *trace,
                                struct reef_bytes *bytes)
{
    reef_sampling_drop_modules(sampling);
    for (struct reef_bytes all = reef_take_block(bytes); reef_bytes_left(&all) > 0;) {
        struct travelling_load each;
        REEF_TAKE(&all, each);
        reef_sampling_add_module(
            sampling, each.start, each.size,
            (struct reef_load){trace->modules->pdata[each.module], each.bias, each.since_ns});
    }
}

void reef_sampling_retime(struct reef_sampling *sampling, const GArray *shifts)
{
    for (guint i = 0; i < range_count(sampling); i++)
        for (guint k = 0; k < loads_in(range_at(sampling, i)); k++)
            reef_shift(shifts, &load_at(range_at(sampling, i), k)->since_ns);
    if (!sampling->threads)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, sampling->threads);
    for (struct reef_sampled_thread *thread; g_hash_table_iter_next(&each, NULL, (void **)&thread);) {
        reef_shift(shifts, &thread->still_since_ns);
        reef_shift(shifts, &thread->noted_ns);
    }
}

static const struct reef_load *latest_by(struct range *range, uint64_t time_ns)
{
    guint low = 0;
    for (guint high = loads_in(range); low < high;) {
        guint middle = low + (high - low) / 2;
        if (load_at(range, middle)->since_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return load_at(range, low > 0 ? low - 1 : 0);
}

// The last one defined by then is the right one. Failing that, it is the next one to be defined.
static bool fits_better(const struct reef_load *load, const struct reef_load *best, uint64_t time_ns)
{
    if (best->since_ns > time_ns)
        return load->since_ns < best->since_ns;
    return load->since_ns <= time_ns && load->since_ns > best->since_ns;
}

const struct reef_load *reef_load_holding(const struct reef_sampling *sampling, uint64_t address,
                                          uint64_t time_ns)
{
    const struct reef_load *best = NULL;
    for (guint i = 0; address != 0 && i < range_count(sampling); i++) {
        struct range *range = range_at(sampling, i);
        if (address - range->start >= range->size)
            continue;
        const struct reef_load *load = latest_by(range, time_ns);
        if (!sampling->reuses_addresses)
            return load;
        if (!best || fits_better(load, best, time_ns))
            best = load;
    }
    return best;
}
