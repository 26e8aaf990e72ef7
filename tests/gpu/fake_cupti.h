// Stands in for CUPTI where there is no GPU. A test program links to it, and says through these functions
// what the driver would. It hands buffers back as the real one does: only when all their records are
// finished.
#ifndef TESTS_FAKE_CUPTI_H
#define TESTS_FAKE_CUPTI_H

#include <cupti.h>
#include <stdbool.h>

// Before fake_cupti_start.
void fake_cupti_name_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const char *name);

// Does what the driver does when it starts. False if no tracer has subscribed.
bool fake_cupti_start(void);

// On the tracer's clock.
uint64_t fake_cupti_ticks(void);

// A context is its device's ordinal plus one, and a stream handle its id.
void fake_cupti_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data);
void fake_cupti_answer_stream_id(uint32_t id);

// The record is finished once the clock has passed `finished_ticks`. Kinds that are not enabled are dropped.
void fake_cupti_add_record(const void *record, size_t size, uint64_t finished_ticks);

// Later records go to a new buffer.
void fake_cupti_end_buffer(void);

#endif
