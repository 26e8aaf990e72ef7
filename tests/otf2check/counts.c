#include "counts.h"

#include "tuple_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct channel {
    struct channel_name name;
    GArray *send_times, *receive_times;
    uint64_t bytes;
};

static void free_channel(void *value)
{
    struct channel *channel = value;
    g_array_unref(channel->send_times);
    g_array_unref(channel->receive_times);
    g_free(channel);
}

struct counts counts_new(void)
{
    return (struct counts){.channels = tuple_table_new(free_channel)};
}

void counts_free(struct counts *counts)
{
    g_hash_table_unref(counts->channels);
}

static struct channel *channel_named(struct counts *counts, struct channel_name name)
{
    struct tuple key = {{name.comm, name.from, name.to, name.tag}};
    struct channel *channel = tuple_table_get_or_add(counts->channels, key, sizeof *channel);
    if (!channel->send_times) {
        channel->name = name;
        channel->send_times = g_array_new(FALSE, FALSE, sizeof(OTF2_TimeStamp));
        channel->receive_times = g_array_new(FALSE, FALSE, sizeof(OTF2_TimeStamp));
    }
    return channel;
}

void count_send(struct counts *counts, struct channel_name name, OTF2_TimeStamp time, uint64_t bytes)
{
    struct channel *channel = channel_named(counts, name);
    g_array_append_val(channel->send_times, time);
    channel->bytes += bytes;
    counts->sends++;
    counts->send_bytes += bytes;
}

void count_receive(struct counts *counts, struct channel_name name, OTF2_TimeStamp time)
{
    g_array_append_val(channel_named(counts, name)->receive_times, time);
    counts->receives++;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    return compare_numbers(*(const OTF2_TimeStamp *)a, *(const OTF2_TimeStamp *)b);
}

static int compare_rank_pairs(gconstpointer first, gconstpointer second)
{
    const struct channel_name *a = &((const struct channel *)first)->name;
    const struct channel_name *b = &((const struct channel *)second)->name;
    return a->from != b->from ? compare_numbers(a->from, b->from) : compare_numbers(a->to, b->to);
}

static int compare_region_names(gconstpointer a, gconstpointer b)
{
    return strcmp(((const struct region *)a)->name, ((const struct region *)b)->name);
}

static void print_number(const char *name, uint64_t value)
{
    printf("  \"%s\": %" PRIu64 ",\n", name, value);
}

static void print_json_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)valid; *c; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    putchar('"');
}

static void print_matching(const GList *channels)
{
    uint64_t unmatched = 0;
    uint64_t received_before_sent = 0;
    for (const GList *item = channels; item; item = item->next) {
        GArray *sends = ((struct channel *)item->data)->send_times;
        GArray *receives = ((struct channel *)item->data)->receive_times;
        /* Several threads may have added to one channel. */
        g_array_sort(sends, compare_times);
        g_array_sort(receives, compare_times);
        guint pairs = MIN(sends->len, receives->len);
        unmatched += MAX(sends->len, receives->len) - pairs;
        for (guint k = 0; k < pairs; k++)
            received_before_sent +=
                g_array_index(receives, OTF2_TimeStamp, k) < g_array_index(sends, OTF2_TimeStamp, k);
    }
    print_number("unmatched", unmatched);
    print_number("received_before_sent", received_before_sent);
}

/* Regions of one name, such as overloads, share an entry. */
static void print_regions(void)
{
    const GPtrArray *regions = all_definitions(REGION);
    g_autoptr(GList) visited = NULL;
    for (guint i = 0; i < regions->len; i++)
        if (((const struct region *)regions->pdata[i])->visits > 0)
            visited = g_list_prepend(visited, regions->pdata[i]);
    visited = g_list_sort(visited, compare_region_names);

    const char *separator = "";
    uint64_t visits = 0;
    printf("  \"regions\": {");
    for (const GList *item = visited; item; item = item->next) {
        const struct region *region = item->data;
        visits += region->visits;
        if (item->next && compare_region_names(region, item->next->data) == 0)
            continue;
        printf("%s\n    ", separator);
        print_json_string(region->name);
        printf(": %" PRIu64, visits);
        separator = ",";
        visits = 0;
    }
    printf("\n  },\n");
}

static void print_messages(const GList *channels_by_rank_pair)
{
    const char *separator = "";
    uint64_t count = 0;
    uint64_t bytes = 0;
    printf("  \"messages\": [");
    for (const GList *item = channels_by_rank_pair; item; item = item->next) {
        const struct channel *channel = item->data;
        count += channel->send_times->len;
        bytes += channel->bytes;
        if (count == 0 || (item->next && compare_rank_pairs(channel, item->next->data) == 0))
            continue;
        printf("%s\n    {\"from\": %u, \"to\": %u, \"count\": %" PRIu64 ", \"bytes\": %" PRIu64 "}",
               separator, channel->name.from, channel->name.to, count, bytes);
        separator = ",";
        count = bytes = 0;
    }
    printf("\n  ]\n");
}

static uint64_t count_mpi_communicators(void)
{
    const GPtrArray *comms = all_definitions(COMM);
    uint64_t count = 0;
    for (guint i = 0; i < comms->len; i++)
        count += ((const struct comm *)comms->pdata[i])->group->paradigm == OTF2_PARADIGM_MPI;
    return count;
}

void print_counts(const struct counts *counts)
{
    g_autoptr(GList) channels = g_list_sort(g_hash_table_get_values(counts->channels), compare_rank_pairs);
    printf("{\n");
    print_number("locations", all_definitions(LOCATION)->len - counts->sample_locations);
    print_number("events", counts->events);
    print_number("enters", counts->enters);
    print_number("sends", counts->sends);
    print_number("send_bytes", counts->send_bytes);
    print_number("receives", counts->receives);
    print_matching(channels);
    print_number("pending_requests", counts->pending_requests);
    print_number("kernel_visits", counts->kernel_visits);
    print_number("rma_gets", counts->rma_gets);
    print_number("rma_get_bytes", counts->rma_get_bytes);
    print_number("rma_puts", counts->rma_puts);
    print_number("rma_put_bytes", counts->rma_put_bytes);
    print_number("collectives", counts->collectives);
    print_number("communicators", count_mpi_communicators());
    print_regions();
    print_messages(channels);
    printf("}\n");
}
