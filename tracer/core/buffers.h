// The live buffers. On a local disk they are the trace's live file itself, mapped, and outlive any kill.
// Elsewhere they stay on the node, and are mirrored into that file.
#ifndef REEF_BUFFERS_H
#define REEF_BUFFERS_H

#include "archive/live.h"

struct reef_buffer {
    struct reef_block *block;
    struct reef_buffer *next;
    struct reef_shadow *shadow; // NULL unless it is mirrored
    uint32_t slot;
    bool is_in_live_file;
};

void reef_buffers_open(const char *stem);

// Where definitions can wait without being lost to a kill. NULL if there is no such place.
struct reef_pending *reef_buffers_pending_definitions(void);

// Gives `buffer` a block, for good. Call under the lock. False if there is no memory.
bool reef_buffers_add(struct reef_buffer *buffer);

// Safe in a signal handler.
void reef_buffers_store_status(const struct reef_status *status);

// Mirrors if that is due, and returns when it is due next. A signal handler must have borrowed the lock.
uint64_t reef_buffers_follow_clock(uint64_t now_ns);

// Mirrors for the last time, and deletes the file on the node. Safe in a signal handler too.
void reef_buffers_leave_node(void);

// The blocks stay usable either way, for threads that are still running.
void reef_buffers_close(bool delete_files);

// In a forked child: cuts a block loose from the parent's file.
void reef_buffer_disown(struct reef_buffer *buffer);

#endif
