// The live buffers. On a local disk they are the trace's live file itself, mapped, and outlive any kill.
// Elsewhere they stay on the node, and are mirrored into that file.
#ifndef REEF_BUFFERS_H
#define REEF_BUFFERS_H

#include "archive/live.h"

struct reef_buffer {
    struct reef_block *block;
    struct reef_buffer *next;
    uint64_t offset; // in the live file; 0 if it has no place there
    uint64_t mirrored_state;
};

void reef_buffers_open(const char *stem);

// Gives `buffer` a block, for good. Call under the lock. False if there is no memory.
bool reef_buffers_add(struct reef_buffer *buffer);

// These two are safe in a signal handler. Mirroring does nothing where the live file is mapped.
void reef_buffers_store_status(const struct reef_status *status);
void reef_buffers_mirror(void);

// Mirrors for the last time, and deletes the file on the node. Safe in a signal handler too.
void reef_buffers_leave_node(void);

// The blocks stay usable either way, for threads that are still running.
void reef_buffers_close(bool delete_files);

// In a forked child: cuts a block loose from the parent's file.
void reef_buffer_disown(struct reef_buffer *buffer);

#endif
