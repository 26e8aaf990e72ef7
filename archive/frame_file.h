// Walks the frames of one file, and steps over whatever is not a frame.
#ifndef REEF_FRAME_FILE_H
#define REEF_FRAME_FILE_H

#include "archive/error.h"
#include "archive/frame.h"

struct reef_frame_file {
    int descriptor; // -1 for a file that does not exist, which reads as empty
    uint64_t size;
    uint64_t offset; // of the current frame
    struct reef_frame_header header;
    uint64_t damaged_spans;
    bool ends_cut; // the last frame is incomplete

    char *path;
    int failure; // errno of the first read that the system failed
    uint64_t next;
    uint64_t window_offset;
    size_t window_size;
    uint8_t window[4096];
};

bool reef_frame_file_open(struct reef_frame_file *file, const char *stem, const char *suffix, GError **error);

// False if the system failed a read. What was made of the file is void then.
bool reef_frame_file_close(struct reef_frame_file *file, GError **error);

bool reef_frame_file_next(struct reef_frame_file *file);
bool reef_frame_file_read(struct reef_frame_file *file, uint64_t offset, void *out, size_t size);

// The current frame's payload, verified and expanded, or NULL. Free it with g_free.
uint8_t *reef_frame_file_expand(struct reef_frame_file *file, ZSTD_DCtx *zstd);

#endif
