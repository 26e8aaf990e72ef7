// The array is split around medians until each thread has a part, so nothing has to be merged.
#include "analyzer/store/shared_sort.h"

#include "archive/keyed.h"
#include "archive/parallel.h"

enum { LEAST_ITEMS_A_PART = 4096, SAMPLES = 255 };

struct sorting {
    uint8_t *items;
    size_t size;
    GCompareDataFunc compare;
    void *context;
    guint *starts; // of the parts that there will be, and then the end
    guint stride;  // how many of those make one part so far
};

static uint8_t *item_at(const struct sorting *sorting, size_t index)
{
    return sorting->items + index * sorting->size;
}

// Returns where the items begin that are not below the median of a sample.
static guint split(const struct sorting *sorting, guint first, guint end)
{
    size_t size = sorting->size;
    g_autofree uint8_t *samples = g_malloc_n(SAMPLES, size);
    for (size_t i = 0; i < SAMPLES; i++)
        memcpy(samples + i * size, item_at(sorting, first + (end - first) * i / SAMPLES), size);
    qsort_r(samples, SAMPLES, size, sorting->compare, sorting->context);
    const uint8_t *median = samples + SAMPLES / 2 * size;
    uint8_t *spare = samples;
    for (guint i = first; i < end; i++) {
        if (sorting->compare(item_at(sorting, i), median, sorting->context) >= 0)
            continue;
        memcpy(spare, item_at(sorting, i), size);
        memmove(item_at(sorting, i), item_at(sorting, first), size);
        memcpy(item_at(sorting, first++), spare, size);
    }
    return first;
}

static void work_on_part(void *context, void *worker, struct reef_reading *reading, uint32_t part)
{
    (void)worker;
    (void)reading;
    const struct sorting *sorting = context;
    guint *starts = sorting->starts + (size_t)part * sorting->stride;
    guint first = starts[0];
    guint end = starts[sorting->stride];
    if (sorting->stride > 1)
        starts[sorting->stride / 2] = first < end ? split(sorting, first, end) : end;
    else if (first < end)
        qsort_r(item_at(sorting, first), end - first, sorting->size, sorting->compare, sorting->context);
}

void reef_sort_on_threads(GArray *items, GCompareDataFunc compare, void *context, unsigned threads)
{
    guint parts = 1;
    while (parts < threads && items->len / parts >= 2 * LEAST_ITEMS_A_PART)
        parts *= 2;
    g_autofree guint *starts = g_new0(guint, parts + 1);
    starts[parts] = items->len;
    struct sorting sorting = {
        (uint8_t *)items->data, g_array_get_element_size(items), compare, context, starts, parts};
    for (; sorting.stride > 0; sorting.stride /= 2)
        reef_for_each_task(NULL, threads, parts / sorting.stride,
                           &(struct reef_parallel_job){&sorting, .work = work_on_part});
}

static int by_key(const void *left, const void *right, void *unused)
{
    (void)unused;
    return reef_compare_keys(left, right);
}

void reef_sort_by_key(GArray *records, unsigned threads)
{
    reef_sort_on_threads(records, by_key, NULL, threads);
}
