// Writes a trace's files with the archive's own writing half, as a collector would.
#ifndef TESTS_TRACE_WRITER_H
#define TESTS_TRACE_WRITER_H

#include "archive/compress.h"
#include "archive/definition.h"
#include "archive/write_records.h"

#include <stdio.h>

struct process_writer {
    FILE *definitions;
    FILE *events;
    uint64_t frames;
};

enum { STREAM_MOST_OPEN = 8 };

// One location's events. Frames end inside calls, so that each must state what is open.
struct stream_writer {
    struct process_writer *process;
    struct reef_block block;
    struct reef_pen pen;
    uint32_t open[STREAM_MOST_OPEN];
    uint32_t depth;
};

void write_anchor(const char *folder);
FILE *open_process_file(const char *folder, unsigned process, const char *suffix);
struct process_writer open_process(const char *folder, unsigned process);
void close_process(struct process_writer *process);

void define(struct process_writer *process, enum reef_definition_type type, const uint64_t *numbers,
            size_t number_count, const char *const *texts, size_t text_count);
void define_status(struct process_writer *process, struct reef_status status);
// A communicator split off `parent`, of `count` world ranks. Its group has the id `ordinal`.
void define_split(struct process_writer *process, uint32_t comm, uint32_t parent, uint32_t ordinal,
                  uint32_t first, uint32_t stride, uint32_t count);
void write_block(struct process_writer *process, const struct reef_block *block);

void stream_start(struct stream_writer *stream, struct process_writer *process, uint32_t location,
                  enum reef_source source, uint64_t ticks);
// Dates the records that follow, and makes room for REEF_BLOCK_MARGIN bytes of them.
void stream_stamp(struct stream_writer *stream, uint64_t ticks);
void stream_enter(struct stream_writer *stream, uint32_t region);
void stream_leave(struct stream_writer *stream);
void stream_begin_collective(struct stream_writer *stream, const struct reef_collective *collective);
// Writes the last frame.
void stream_finish(struct stream_writer *stream);

#endif
