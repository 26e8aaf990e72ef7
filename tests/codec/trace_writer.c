#include "trace_writer.h"

#include <glib.h>

static FILE *create(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    FILE *file = fopen(path, "w");
    g_assert_nonnull(file);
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
                                   open_process_file(folder, process, REEF_EVENTS_SUFFIX)};
}

void close_process(struct process_writer *process)
{
    fclose(process->definitions);
    fclose(process->events);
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

void write_block(struct process_writer *process, const struct reef_block *block)
{
    static struct reef_compressor compressor;
    fwrite(compressor.frame, 1, reef_compress_block(&compressor, block), process->events);
}
