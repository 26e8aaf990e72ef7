// Keeps bytes in temporary files, so that memory does not follow the number of events. Threads may share one.
#ifndef REEF_SPILL_H
#define REEF_SPILL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct reef_spill;

struct reef_spill *reef_spill_new(void);
// The kernel takes a while to drop large files, so threads share that.
void reef_spill_free(struct reef_spill *spill, unsigned threads);

enum { REEF_SPILL_PLACE_BITS = 47 };

// Returns their place.
uint64_t reef_spill_put(struct reef_spill *spill, const void *bytes, size_t size);
void reef_spill_get(struct reef_spill *spill, uint64_t place, void *bytes, size_t size);

// Bytes with that place follow those directly, and one reef_spill_get may take both.
uint64_t reef_spill_place_after(uint64_t place, size_t size);

// Why bytes had to stay in memory, as an errno; 0 if none had to.
int reef_spill_failure(const struct reef_spill *spill);

enum { REEF_SHARD_BITS = 4, REEF_SHARDS = 1 << REEF_SHARD_BITS };

// Threads that start together get different ones, as far as there are enough.
unsigned reef_shard_of_thread(void);

#endif
