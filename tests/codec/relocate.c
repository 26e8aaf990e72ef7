// Makes the trace of a job on one node look like that of several, with wrong clocks:
//     relocate TRACE RANKS_PER_NODE [OFFSET_NS DRIFT_PPM LEAP_NS]...
// Those three are given for each node in turn. The leap steps its real-time clock after each first reading.
#include "archive/definition_file.h"
#include "archive/trace.h"
#include "trace_writer.h"

enum { FIRST_CLOCK_WORD = 3, WORDS_PER_CLOCK = 3 };

struct rewriting {
    struct process_writer files;
    const char *host;
    int64_t offset_ns;
    double drift;
    int64_t leap_ns;
    uint64_t start_ns; // since 1970
    bool has_read;
};

static void rewrite_status(struct rewriting *rewriting, const struct reef_definition *definition)
{
    struct reef_status status;
    memcpy(&status, definition->numbers, sizeof status);
    int64_t drifted_ns =
        (int64_t)(rewriting->drift * (double)(int64_t)(status.realtime_ns - rewriting->start_ns));
    status.monotonic_ns += (uint64_t)drifted_ns;
    status.realtime_ns +=
        (uint64_t)(drifted_ns + rewriting->offset_ns + (rewriting->has_read ? rewriting->leap_ns : 0));
    rewriting->has_read = true;
    define_status(&rewriting->files, status);
}

static void rewrite(void *context, const struct reef_definition *definition)
{
    struct rewriting *rewriting = context;
    if (definition->type == REEF_DEFINE_STATUS) {
        rewrite_status(rewriting, definition);
        return;
    }
    g_autofree const char **texts = g_new(const char *, definition->text_count);
    for (size_t i = 0; i < definition->text_count; i++)
        texts[i] = i == 0 && definition->type == REEF_DEFINE_PROCESS ? rewriting->host : definition->texts[i];
    define(&rewriting->files, definition->type, definition->numbers, definition->number_count, texts,
           definition->text_count);
}

static void relocate(const struct reef_trace *trace, const struct reef_process *process, uint32_t node,
                     char **words, ZSTD_DCtx *zstd)
{
    g_autofree char *host = g_strdup_printf("node%u", node);
    g_autofree char *path = g_strconcat(process->path, REEF_DEFINITIONS_SUFFIX, NULL);
    g_autofree char *new_path = g_strconcat(process->path, ".new", NULL);
    struct rewriting rewriting = {.files.definitions = fopen(new_path, "we"),
                                  .host = host,
                                  .offset_ns = strtoll(words[0], NULL, 10),
                                  .drift = strtod(words[1], NULL) / 1e6,
                                  .leap_ns = strtoll(words[2], NULL, 10),
                                  .start_ns = trace->origin_ns};
    bool is_done = rewriting.files.definitions &&
                   reef_read_definitions(process->path, NULL, zstd, rewrite, &rewriting,
                                         &(struct reef_definition_file){0}, NULL) &&
                   fclose(rewriting.files.definitions) == 0 && rename(new_path, path) == 0;
    g_assert_true(is_done);
}

int main(int argc, char **argv)
{
    struct reef_trace *trace = argc > FIRST_CLOCK_WORD ? reef_trace_open(argv[1], NULL) : NULL;
    g_assert_nonnull(trace);
    uint32_t per_node = (uint32_t)strtoul(argv[2], NULL, 10);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    for (uint32_t i = 0; i < trace->ranked_processes; i++) {
        uint32_t node = reef_process_at(trace, i)->rank / per_node;
        g_assert_cmpint(FIRST_CLOCK_WORD + WORDS_PER_CLOCK * (node + 1), <=, argc);
        relocate(trace, reef_process_at(trace, i), node, argv + FIRST_CLOCK_WORD + WORDS_PER_CLOCK * node,
                 zstd);
    }
    ZSTD_freeDCtx(zstd);
    reef_trace_free(trace);
    return 0;
}
