#include "trace_writer.h"

#include <errno.h>
#include <glib.h>

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "%s: cannot write: %s\n", what, g_strerror(errno));
    exit(2);
}

static FILE *create(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    FILE *file = fopen(path, "w");
    if (!file)
        give_up(path);
    return file;
}

void write_anchor(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, REEF_ANCHOR_FILE, NULL);
    FILE *file = create(path);
    fprintf(file, REEF_ANCHOR_PREFIX "%d\njob made-up\n", REEF_FORMAT_VERSION);
    fclose(file);
}

FILE *open_process_file(const char *folder, unsigned process, const char *suffix)
{
    g_autofree char *path =
        g_strdup_printf("%s/" REEF_PROCESS_FOLDER "/%02x/p%u%s", folder, process % 7, process, suffix);
    return create(path);
}

struct process_writer open_process(const char *folder, unsigned process)
{
    return (struct process_writer){open_process_file(folder, process, REEF_DEFINITIONS_SUFFIX),
                                   open_process_file(folder, process, REEF_EVENTS_SUFFIX), 0};
}

void close_process(struct process_writer *process)
{
    bool failed = ferror(process->definitions) || ferror(process->events);
    failed |= fclose(process->definitions) != 0;
    if (fclose(process->events) != 0 || failed)
        give_up("a process's files");
}

void define(struct process_writer *process, enum reef_definition_type type, const uint64_t *numbers,
            size_t number_count, const char *const *texts, size_t text_count)
{
    struct reef_definition definition = {type, numbers, number_count, texts, text_count};
    g_autofree uint8_t *frame = g_malloc(reef_definition_bound(&definition));
    fwrite(frame, 1, reef_definition_frame(&definition, frame), process->definitions);
}

void define_status(struct process_writer *process, struct reef_status status)
{
    uint64_t numbers[REEF_STATUS_NUMBERS];
    memcpy(numbers, &status, sizeof numbers);
    define(process, REEF_DEFINE_STATUS, numbers, REEF_STATUS_NUMBERS, REEF_NO_TEXTS);
}

void define_split(struct process_writer *process, uint32_t comm, uint32_t parent, uint32_t ordinal,
                  uint32_t first, uint32_t stride, uint32_t count)
{
    define(process, REEF_DEFINE_GROUP, REEF_NUMBERS(ordinal, first, stride, count), REEF_NO_TEXTS);
    define(process, REEF_DEFINE_COMM, REEF_NUMBERS(comm, REEF_COMM_MADE, parent, ordinal, ordinal, REEF_NONE),
           REEF_NO_TEXTS);
}

void write_block(struct process_writer *process, const struct reef_block *block)
{
    static struct reef_compressor compressor;
    fwrite(compressor.frame, 1, reef_compress_block(&compressor, block), process->events);
    process->frames++;
}

void stream_start(struct stream_writer *stream, struct process_writer *process, uint32_t location,
                  enum reef_source source, uint64_t ticks)
{
    stream->process = process;
    stream->depth = 0;
    reef_block_start(&stream->block, location, source, 0, ticks, stream->open, 0);
    stream->pen = reef_pen_open(&stream->block);
}

void stream_finish(struct stream_writer *stream)
{
    reef_pen_commit(&stream->pen);
    write_block(stream->process, &stream->block);
}

void stream_stamp(struct stream_writer *stream, uint64_t ticks)
{
    struct reef_block *block = &stream->block;
    // CUPTI's frames hold whole operations.
    bool may_end = block->source == REEF_SOURCE_INLINE || stream->depth == 0;
    if (may_end && (!reef_pen_has_room(&stream->pen, (size_t)2 * REEF_BLOCK_MARGIN) ||
                    !reef_pen_can_stamp(&stream->pen, ticks))) {
        stream_finish(stream);
        reef_block_start(block, block->location, block->source, block->sequence + 1, ticks, stream->open,
                         stream->depth);
        stream->pen = reef_pen_open(block);
    }
    while (!reef_pen_can_stamp(&stream->pen, ticks))
        reef_pen_stamp(&stream->pen, block->last_ticks + UINT32_MAX);
    reef_pen_stamp(&stream->pen, ticks);
}

void stream_enter(struct stream_writer *stream, uint32_t region)
{
    stream->open[stream->depth++] = region;
    reef_pen_short_record(&stream->pen, REEF_ENTER, region);
}

void stream_leave(struct stream_writer *stream)
{
    reef_pen_short_record(&stream->pen, REEF_LEAVE, stream->open[--stream->depth]);
}

void stream_begin_collective(struct stream_writer *stream, const struct reef_collective *collective)
{
    reef_write_pending_collective(&stream->pen, collective);
    reef_pen_end(&stream->pen, reef_pen_begin(&stream->pen, REEF_MPI_COLLECTIVE_BEGIN));
}
