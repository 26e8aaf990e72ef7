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
};

void write_anchor(const char *folder);
FILE *open_process_file(const char *folder, unsigned process, const char *suffix);
struct process_writer open_process(const char *folder, unsigned process);
void close_process(struct process_writer *process);

void define(struct process_writer *process, enum reef_definition_type type, const uint64_t *numbers,
            size_t number_count, const char *const *texts, size_t text_count);
void define_status(struct process_writer *process, struct reef_status status);
void write_block(struct process_writer *process, const struct reef_block *block);

#endif
