// Reads a process's live file, whether that is the buffers themselves or holds copies of them.
#ifndef REEF_LIVE_FILE_H
#define REEF_LIVE_FILE_H

#include "archive/error.h"
#include "archive/live.h"

#include <zstd.h>

struct reef_live_file {
    struct reef_status status; // all zero if there is none
    struct reef_pending definitions;
    bool is_damaged;
};

typedef void reef_block_visitor(void *context, const struct reef_block *block);

// Calls `visit` with a snapshot of each block that holds events or samples.
bool reef_read_live_file(const char *stem, ZSTD_DCtx *zstd, reef_block_visitor *visit, void *context,
                         struct reef_live_file *live, GError **error);

#endif
