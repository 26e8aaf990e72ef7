// Takes each process's work to its devices: at once where it is their only user, and else by letters.
#ifndef REEF_GPU_SHARING_H
#define REEF_GPU_SHARING_H

#include "analyzer/pairing/pairing.h"

// Stage 1.

struct reef_gpu_user;

// NULL for a process without streams.
struct reef_gpu_user *reef_gpu_user_new(const struct reef_pairing *pairing, uint32_t process_index);
void reef_gpu_user_see_region(struct reef_gpu_user *user, const struct reef_location_reader *reader,
                              const struct reef_event *event, bool enters);
void reef_gpu_user_see_stream(struct reef_gpu_user *user, const struct reef_location_reader *reader,
                              const struct reef_event *event);

// For the event that ends a piece of work.
void reef_tell_of_work(struct reef_gpu_user *user, const struct reef_location_reader *reader,
                       const struct reef_event *event, uint64_t signal);

// For one that begins a piece long after it was ready: it will be held up by the device's latest work. False
// if the device is not shared, and so that is the caller's to do.
bool reef_ask_for_turn(struct reef_gpu_user *user, const struct reef_location_reader *reader,
                       const struct reef_event *event, uint64_t ready_ns);

// Sends the letters, and frees it.
void reef_gpu_user_finish(struct reef_gpu_user *user);

// Stage 2. All members call this together.
void reef_answer_gpu_work(struct reef_pairing *pairing, unsigned threads);

// Stage 3: adds the answers to the story.
void reef_read_gpu_turns(const struct reef_pairing *pairing, uint32_t process);

#endif
