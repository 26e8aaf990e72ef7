/* What the archive holds, for tests to compare with what the traced program did. */
#pragma once

#include "definitions.h"

struct counts {
    uint64_t events, enters, kernel_visits, collectives, pending_requests;
    uint64_t sends, send_bytes, receives;
    uint64_t rma_gets, rma_get_bytes, rma_puts, rma_put_bytes;
    uint64_t sample_locations;
    GHashTable *channels;
};

/* The counts leave out the lanes that show a thread's samples, which differ from run to run. */
static inline bool shows_samples(const struct location *location)
{
    return g_str_has_suffix(location->name, ": samples");
}

/* MPI keeps the order of the messages that agree in all of these. Ranks are world ranks. */
struct channel_name {
    OTF2_CommRef comm;
    uint32_t from, to, tag;
};

struct counts counts_new(void);
void counts_free(struct counts *counts);
void count_send(struct counts *counts, struct channel_name name, OTF2_TimeStamp time, uint64_t bytes);
void count_receive(struct counts *counts, struct channel_name name, OTF2_TimeStamp time);

/* One JSON object, on stdout. */
void print_counts(const struct counts *counts);
