// Writes the packets of a Perfetto trace: tracks, and the slices and values on them.
#ifndef REEF_PERFETTO_PACKETS_H
#define REEF_PERFETTO_PACKETS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct reef_packets {
    FILE *out; // NULL if they are only measured
    uint64_t bytes;
    uint64_t events;

    uint64_t tracks;
    GString *buffer;
    GString *details;  // of the next event
    GString *interned; // the texts that it is the first to use
    GHashTable *ids[3];
};

struct reef_packets *reef_packets_new(FILE *out);
void reef_packets_flush(struct reef_packets *packets);
void reef_packets_free(struct reef_packets *packets);

// These return the new track, and must not come between an event and its details.
// Ids of processes and threads must differ throughout the trace.
uint64_t reef_process_track(struct reef_packets *packets, uint32_t pid, const char *name, const char *host);
uint64_t reef_thread_track(struct reef_packets *packets, uint32_t pid, uint32_t tid, const char *name);
// `parent` is 0 for none.
uint64_t reef_slice_track(struct reef_packets *packets, uint64_t parent, const char *name);
uint64_t reef_counter_track(struct reef_packets *packets, uint64_t parent, const char *name,
                            const char *unit);

// Details go to the next event. Keys, categories and the names of slices are known by their addresses, so
// those must keep their texts.
void reef_detail_number(struct reef_packets *packets, const char *key, uint64_t value);
void reef_detail_address(struct reef_packets *packets, const char *key, uint64_t value);
void reef_detail_text(struct reef_packets *packets, const char *key, const char *text);

// An arrow leads from each slice with the flow to the next, up to the one that ends it.
void reef_detail_flow(struct reef_packets *packets, uint64_t flow, bool ends);

// Readers sort events by time, and keep the order of those with the same time.
void reef_slice_begin(struct reef_packets *packets, uint64_t track, uint64_t time_ns, const char *name,
                      const char *category);
void reef_slice_instant(struct reef_packets *packets, uint64_t track, uint64_t time_ns, const char *name,
                        const char *category);
void reef_slice_end(struct reef_packets *packets, uint64_t track, uint64_t time_ns);
void reef_counter_value(struct reef_packets *packets, uint64_t track, uint64_t time_ns, uint64_t value);

#endif
