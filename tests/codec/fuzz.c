// libFuzzer's target for every decoder; scripts/fuzz runs it.
//
// Checksums would stop random bytes at the door, so the input is a list of pieces, and most are put into
// sound frames of a small sound trace. Others go into the files raw, or to the parsers of text.
// An input that starts with a high byte becomes an OTF2 archive instead.
#include "analyzer/analyze.h"
#include "analyzer/clocks/correct.h"
#include "analyzer/print.h"
#include "analyzer/shorten.h"
#include "analyzer/words.h"
#include "archive/demangle.h"
#include "archive/kept_names.h"
#include "archive/live.h"
#include "common/quantity.h"
#include "fuzz_archives.h"
#include "trace_writer.h"
#include "viz-export/otf2_export.h"
#include "viz-export/perfetto/export.h"
#include "viz-export/profiles.h"

#include <otf2/OTF2_Definitions.h>

enum { PROCESSES = 3, MOST_EXPORTED_RANKS = 64, LARGEST_PAYLOAD = sizeof(struct reef_copy_head) + UINT8_MAX };
enum piece {
    EVENTS,
    DEFINITIONS,
    ODD_EVENTS,
    LIVE_BLOCK,
    RAW_EVENTS,
    RAW_DEFINITIONS,
    TEXT,
    SAMPLES,
    NAMES,
    LIVE_COPY,
    PIECES
};

struct process {
    struct process_writer files;
    FILE *live;
    uint32_t frames;
};

static void introduce(struct process_writer *files, uint32_t rank)
{
    define(files, REEF_DEFINE_PROCESS, REEF_NUMBERS(rank, 1, 0, rank, PROCESSES),
           REEF_TEXTS("host", "boot", "fuzz"));
    define_status(files, (struct reef_status){.ticks = 1, .monotonic_ns = 1, .realtime_ns = 1});
    define(files, REEF_DEFINE_RANK, REEF_NUMBERS(rank, PROCESSES), REEF_NO_TEXTS);
    define(files, REEF_DEFINE_REGION, REEF_NUMBERS(0, 1, OTF2_PARADIGM_MPI),
           REEF_TEXTS("MPI_Wait", REEF_FILE_MPI));
    define(files, REEF_DEFINE_REGION, REEF_NUMBERS(1, 1, OTF2_PARADIGM_CUDA),
           REEF_TEXTS("_Z1kv", REEF_FILE_KERNEL));
    define(files, REEF_DEFINE_STRING, REEF_NUMBERS(0), REEF_TEXTS("device"));
    define(files, REEF_DEFINE_GROUP, REEF_NUMBERS(0, 0, 1, PROCESSES), REEF_NO_TEXTS);
    for (uint32_t kind = REEF_COMM_WORLD; kind <= REEF_COMM_GPU; kind++) {
        define(files, REEF_DEFINE_COMM, REEF_NUMBERS(kind, kind, 0, 0, 0, REEF_NONE), REEF_NO_TEXTS);
        define(files, REEF_DEFINE_WINDOW, REEF_NUMBERS(kind, kind, 1), REEF_NO_TEXTS);
    }
    define(files, REEF_DEFINE_FILE, REEF_NUMBERS(0, 0, 2), REEF_TEXTS("file"));
    define(files, REEF_DEFINE_SAMPLING, REEF_NUMBERS(250), REEF_NO_TEXTS);
    define(files, REEF_DEFINE_MODULE, REEF_NUMBERS(1, 1, 4096, 0, REEF_MODULE_PROGRAM),
           REEF_TEXTS("gone", "0123"));
    define(files, REEF_DEFINE_POSIX_FILE, REEF_NUMBERS(1), REEF_TEXTS("/file"));
    define(files, REEF_DEFINE_REGION, REEF_NUMBERS(2, 1, OTF2_PARADIGM_NONE),
           REEF_TEXTS("read", REEF_FILE_POSIX));
    define(files, REEF_DEFINE_REGION, REEF_NUMBERS(3, OTF2_REGION_ROLE_PARALLEL, OTF2_PARADIGM_OPENMP),
           REEF_TEXTS(REEF_PARALLEL_PREFIX "_Z1kv+0x1", "fuzz"));
    define(files, REEF_DEFINE_REGION, REEF_NUMBERS(4, OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_OPENMP),
           REEF_TEXTS("omp barrier", "OpenMP"));
    define(files, REEF_DEFINE_GPU_LANE, REEF_NUMBERS(1, 0, 1, 7, 0), REEF_NO_TEXTS);
}

static void write_frame(FILE *file, struct reef_frame_header header, const uint8_t *payload, size_t size)
{
    uint8_t frame[sizeof header + LARGEST_PAYLOAD];
    header.header_size = header.kind == REEF_FRAME_DEFINITIONS ? REEF_SHORT_HEADER_SIZE : sizeof header;
    header.stored_size = (uint32_t)size;
    header.expanded_size = header.flags ? header.expanded_size : (uint32_t)size;
    memcpy(frame + header.header_size, payload, size);
    reef_frame_finish(&header, frame);
    fwrite(frame, 1, header.header_size + size, file);
}

static void parse_text(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *name = reef_demangle(text);
    g_autofree char *printable = reef_printable(name);
    g_autofree char *brief = reef_shorten_name(printable, 20);
    g_assert_true(g_utf8_validate(brief, -1, NULL) && g_utf8_strlen(brief, -1) <= 20);
    reef_parse_size(text, &(uint64_t){0});
    reef_parse_time(text, &(uint64_t){0});
    reef_parse_ranks(text, 1, &(bool){false});
}

static void write_piece(struct process *process, enum piece piece, uint8_t flavour, const uint8_t *data,
                        size_t size)
{
    static struct reef_block block;
    struct reef_frame_header header = {.kind = REEF_FRAME_EVENTS,
                                       .base_ticks = 1 + process->frames * 64,
                                       .last_ticks = 1000000000,
                                       .location = flavour & 1,
                                       .sequence = process->frames + (flavour >> 1 & 1),
                                       .source = flavour >> 2 & 1,
                                       .stamps = flavour >> 3,
                                       .planes = 1};
    size_t taken = MIN(size, sizeof header);
    if (piece == ODD_EVENTS) {
        memcpy(&header, data, taken);
        write_frame(process->files.events, header, data + taken, size - taken);
    } else if (piece == EVENTS) {
        write_frame(process->files.events, header, data, size);
        process->frames++;
    } else if (piece == SAMPLES) {
        header.kind = REEF_FRAME_SAMPLES;
        header.source = REEF_SOURCE_SAMPLES;
        write_frame(process->files.events, header, data, size);
        process->frames++;
    } else if (piece == DEFINITIONS) {
        write_frame(process->files.definitions, (struct reef_frame_header){.kind = REEF_FRAME_DEFINITIONS},
                    data, size);
    } else if (piece == LIVE_BLOCK && ftell(process->live) == 0) {
        memset(&block, 0, sizeof block);
        memcpy(&block, data, size);
        struct reef_live_page page = {0};
        reef_live_store_status(&page.status,
                               &(struct reef_status){.ticks = 2, .monotonic_ns = 2, .realtime_ns = 2});
        if (flavour & 1)
            memcpy(&page.definitions, data, size);
        fwrite(&page, sizeof page, 1, process->live);
        fwrite(&block, sizeof block, 1, process->live);
    } else if (piece == LIVE_COPY) {
        uint8_t payload[LARGEST_PAYLOAD];
        struct reef_copy_head head = {.number = flavour >> 1, .is_whole = flavour & 1};
        memcpy(mempcpy(payload, &head, sizeof head), data, size);
        write_frame(process->live, (struct reef_frame_header){.kind = REEF_FRAME_COPY}, payload,
                    sizeof head + size);
    } else if (piece == NAMES) {
        FILE *names = fopen("trace/" REEF_NAMES_FILE, "ae");
        write_frame(names, (struct reef_frame_header){.kind = REEF_FRAME_DEFINITIONS}, data, size);
        fclose(names);
    } else if (piece == TEXT) {
        parse_text(data, size);
    } else {
        fwrite(data, 1, size, piece == RAW_EVENTS ? process->files.events : process->files.definitions);
    }
}

static void write_trace(const char *folder, struct reef_bytes input)
{
    struct process processes[PROCESSES];
    remove("trace/" REEF_NAMES_FILE);
    for (uint32_t i = 0; i < PROCESSES; i++) {
        processes[i] =
            (struct process){open_process(folder, i), open_process_file(folder, i, REEF_LIVE_SUFFIX), 0};
        if (i + 1 < PROCESSES || reef_read_fixed(&input, 1) % 4 != 0)
            introduce(&processes[i].files, i);
    }
    while (reef_bytes_left(&input) > 0) {
        uint64_t choice = reef_read_fixed(&input, 1);
        uint8_t flavour = (uint8_t)reef_read_fixed(&input, 1);
        size_t size = reef_read_fixed(&input, 1);
        size = MIN(size, reef_bytes_left(&input));
        write_piece(&processes[choice / PIECES % PROCESSES], choice % PIECES, flavour, input.at, size);
        input.at += size;
    }
    for (uint32_t i = 0; i < PROCESSES; i++) {
        close_process(&processes[i].files);
        fclose(processes[i].live);
    }
}

static void write_profiles(const struct reef_trace *trace)
{
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    g_autoptr(GString) text = g_string_new(NULL);
    struct reef_profile_export export = {trace, &REEF_WHOLE_VIEW, reef_names_new(trace), 1, damage};
    reef_write_folded(&export, text);
    reef_write_llvm_profile(&export, text);
    reef_names_free(export.names);
}

// The bits of `choice` pick the view.
static void write_timelines(const struct reef_trace *trace, size_t choice)
{
    g_auto(reef_view) view = REEF_WHOLE_VIEW;
    if (choice & 2)
        view = (struct reef_view){NULL, trace->duration_ns / 4, trace->duration_ns / 2};
    if (choice & 4 && trace->ranked_processes > 0)
        view.ranks =
            g_array_append_val(g_array_new(FALSE, FALSE, sizeof(uint32_t)), reef_process_at(trace, 0)->rank);
    g_autoptr(reef_names) names = reef_names_new(trace);
    struct reef_export export = {.trace = trace, .names = names, .view = &view, .threads = 1};
    reef_export_perfetto(&export, NULL);
    struct reef_otf2_outline *outline = reef_otf2_outline_new(&export, "plain", NULL);
    g_clear_pointer(&outline, reef_otf2_outline_free);
    for (const char *const *part = reef_otf2_parts; *part; part++) {
        g_autofree char *path = g_build_filename("plain", *part, NULL);
        remove(path);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere) {
        nowhere = fopen("/dev/null", "w");
        write_anchor("trace");
        static const uint8_t all_introduced[] = {1};
        write_trace("trace", (struct reef_bytes){all_introduced, all_introduced + 1, false});
        struct reef_trace *sound = reef_trace_open("trace", NULL);
        fuzz_archives_prepare(sound);
        reef_trace_free(sound);
    }
    struct reef_bytes input = {data, data + size, false};
    bool is_archive = size > 0 && data[0] > INT8_MAX;
    if (!is_archive)
        write_trace("trace", input);
    struct reef_trace *trace = reef_trace_open(is_archive ? fuzz_archives_write(input) : "trace", NULL);
    if (!trace)
        return 0;
    reef_correct_clocks(trace, 1);
    const struct reef_change changes[] = {
        {.kind = REEF_CHANGE_IDEAL_NETWORK, .text = ""},
        {.kind = REEF_CHANGE_GPU_LINK, .text = "", .latency_ns = 9, .bytes_per_ns = 1}};
    struct reef_report *report = reef_analyze(
        trace, &(struct reef_question){.threads = 1,
                                       .step = reef_region_at(trace, 0)->name,
                                       .changes = changes,
                                       .change_count = size % 8 == 0 ? G_N_ELEMENTS(changes) : 0});
    reef_print_text(nowhere, report, NULL);
    reef_print_json(nowhere, report, NULL);
    reef_print_csv(nowhere, reef_report_find(report, "regions"));
    reef_report_free(report);
    write_profiles(trace);
    // An export has two files for every rank that the trace claims.
    if (trace->ranks <= MOST_EXPORTED_RANKS && size % 2 == 0)
        write_timelines(trace, size);
    reef_trace_free(trace);
    return 0;
}
