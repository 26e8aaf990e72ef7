// Appends definitions and frames to the process's two files, within the size limit.
#ifndef REEF_STORE_H
#define REEF_STORE_H

#include "archive/compress.h"
#include "archive/definition.h"
#include "archive/write_records.h"

#include <otf2/OTF2_Definitions.h>

bool reef_store_open(const char *stem);
void reef_store_close(void);

// Counts that many bytes of live file against the size limit. False if they do not fit.
bool reef_store_reserve(uint64_t bytes);

// Takes REEF_NUMBERS(...), then REEF_TEXTS(...) or REEF_NO_TEXTS. Definitions wait in the live file, until
// they fill its page or a frame of events is stored.
bool reef_define(enum reef_definition_type type, const uint64_t *numbers, size_t number_count,
                 const char *const *texts, size_t text_count);

// Moves the waiting definitions to their own file. Call under the lock.
bool reef_store_flush_definitions(void);

// Each of these defines something new and returns its id.
uint32_t reef_define_region(const char *name, const char *file, OTF2_RegionRole role, OTF2_Paradigm paradigm);
// A second id for `region`, for its calls from one place. Gives `region` itself if it finds no room.
uint32_t reef_define_call_site(uint32_t region, const uintptr_t *addresses, unsigned depth);
uint32_t reef_define_string(const char *text);
uint32_t reef_define_comm(enum reef_comm_kind kind, uint32_t parent, uint64_t ordinal, uint32_t group,
                          uint32_t remote_group);
uint32_t reef_define_nccl_comm(uint64_t identity, uint32_t size, uint32_t rank);
uint32_t reef_define_window(uint32_t comm, uint64_t ordinal);

// Appends a finished frame. Call under the lock; safe in a signal handler.
bool reef_store_frame(const uint8_t *frame, size_t size);

// Compresses a block that no other thread writes, and appends it. Pass NULL to borrow a shared compressor.
// The block is started anew, under the lock, by `restart` if there is one.
void reef_store_block(struct reef_compressor *compressor, struct reef_block *block,
                      void (*restart)(struct reef_block *, void *), void *context);

#endif
