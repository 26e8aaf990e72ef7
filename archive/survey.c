// The first look at a process: who it is, and what its clock read.
#include "archive/definition_file.h"
#include "archive/input.h"
#include "archive/live_file.h"
#include "archive/load.h"
#include "archive/relay.h"

// The first fields of a status.
struct reading {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t realtime_ns;
};

struct survey {
    struct reef_found_process *found;
    GArray *readings;
    GByteArray *identity; // its texts: the host, the boot id, and the command's words
};

struct surveying {
    struct reef_loader *loader;
    const GPtrArray *paths;
    struct reef_found_process *room;
    GPtrArray *all;
};

static void read_identity(struct survey *survey, const struct reef_definition *definition)
{
    struct reef_found_process *found = survey->found;
    if (survey->identity->len > 0)
        return;
    found->process.pid = (uint32_t)reef_number(definition, 0);
    found->kernel_start = reef_number(definition, 1);
    found->clock_source = reef_number(definition, 2);
    found->launcher_rank = (uint32_t)reef_number(definition, 3);
    found->launcher_size = (uint32_t)reef_number(definition, 4);
    found->process.clock_reads_ticks = reef_number(definition, 5);
    found->pid_namespace = reef_number(definition, 6);
    found->boot_id = g_strdup(reef_text(definition, 1));
    for (size_t i = 0; i < MAX(definition->text_count, 2); i++)
        reef_put_text(survey->identity, reef_text(definition, i));
}

static void add_status(const struct survey *survey, const struct reef_status *status)
{
    struct reef_found_process *found = survey->found;
    g_array_append_vals(survey->readings,
                        &(struct reading){status->ticks, status->monotonic_ns, status->realtime_ns}, 1);
    found->first_ticks = MIN(found->first_ticks, status->ticks);
    if (status->ticks >= found->process.status.ticks)
        found->process.status = *status;
}

static void visit(void *context, const struct reef_definition *definition)
{
    struct survey *survey = context;
    struct reef_found_process *found = survey->found;
    if (definition->type == REEF_DEFINE_PROCESS) {
        read_identity(survey, definition);
    } else if (definition->type == REEF_DEFINE_STATUS) {
        struct reef_status status = {0};
        memcpy(&status, definition->numbers,
               MIN(definition->number_count, REEF_STATUS_NUMBERS) * sizeof(uint64_t));
        add_status(survey, &status);
    } else if (definition->type == REEF_DEFINE_RANK) {
        found->mpi_rank = (uint32_t)reef_number(definition, 0);
        found->mpi_size = (uint32_t)MIN(reef_number(definition, 1), UINT32_MAX);
    } else if (definition->type == REEF_DEFINE_GPU_LANE || definition->type == REEF_DEFINE_CONTEXT ||
               definition->type == REEF_DEFINE_NCCL_COMM) {
        found->uses_gpu = true;
    }
}

static void note_block(void *found, const struct reef_block *block)
{
    (void)block;
    ((struct reef_found_process *)found)->may_have_events = true;
}

static bool look_for_stored_events(const char *path, struct reef_found_process *found, GError **error)
{
    g_autofree char *events = g_strconcat(path, REEF_EVENTS_SUFFIX, NULL);
    struct stat info;
    bool is_known = reef_look_at(events, &info, error);
    found->may_have_events = info.st_size > 0;
    return is_known;
}

static bool put_survey(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                       GError **error)
{
    const char *path = ((const struct surveying *)context)->paths->pdata[index];
    struct reef_found_process found = {.process.rank = REEF_NONE,
                                       .main.first_ticks = UINT64_MAX,
                                       .launcher_rank = REEF_NONE,
                                       .mpi_rank = REEF_NONE,
                                       .first_ticks = UINT64_MAX};
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(struct reading));
    g_autoptr(GByteArray) identity = g_byte_array_new();
    struct survey survey = {&found, readings, identity};
    struct reef_live_file live;
    if (!reef_read_live_file(path, reading->zstd, note_block, &found, &live, error))
        return false;
    if (live.status.ticks != 0)
        add_status(&survey, &live.status);
    struct reef_definition_file file;
    if (!reef_read_definitions(path, reef_pending_size(&live.definitions) > 0 ? &live.definitions : NULL,
                               reading->zstd, visit, &survey, &file, error))
        return false;
    found.is_running = reef_is_running(&found);
    found.process.stored_bytes = file.size;
    g_clear_pointer(&found.boot_id, g_free);
    found.may_have_events = found.may_have_events || found.process.status.stages & REEF_STAGE_EXITED;
    if (!found.may_have_events && !look_for_stored_events(path, &found, error))
        return false;
    REEF_PUT(parcel, found);
    reef_put_array(parcel, readings);
    g_byte_array_append(parcel, identity->data, identity->len);
    return true;
}

static void join_node(struct reef_loader *loader, struct reef_found_process *found,
                      struct reef_bytes readings, struct reef_bytes *identity)
{
    struct reef_trace *trace = loader->trace;
    // A process whose identity is lost shares its clock with nobody.
    bool is_known = reef_bytes_left(identity) > 0;
    const char *host = is_known ? reef_take_text(identity) : "unknown";
    g_autofree char *key =
        g_strdup_printf("%s %s %" G_GUINT64_FORMAT, host,
                        is_known ? reef_take_text(identity) : found->process.path, found->clock_source);
    bool added;
    found->process.node = reef_loader_intern(loader->node_ids, key, strlen(key), trace->nodes->len, &added);
    if (added) {
        struct reef_node node = {.host = reef_loader_text(loader, host), .clock = reef_clock_new()};
        g_array_append_val(trace->nodes, node);
    }
    for (struct reading each; reef_bytes_left(&readings) > 0;) {
        REEF_TAKE(&readings, each);
        reef_clock_add_reading(reef_node_at(trace, found->process.node)->clock,
                               &(struct reef_status){.ticks = each.ticks,
                                                     .monotonic_ns = each.monotonic_ns,
                                                     .realtime_ns = each.realtime_ns});
    }
}

static bool take_survey(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    const struct surveying *surveying = context;
    const char *path = surveying->paths->pdata[index];
    struct reef_found_process *found = &surveying->room[index];
    REEF_TAKE(bytes, *found);
    struct reef_bytes readings = reef_take_block(bytes);
    if (reef_bytes_left(&readings) == 0) {
        // Empty files are those of a process that was only just starting.
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *text = g_strdup_printf("process %s is left out: its definitions are gone", name);
        bool had_data = found->process.stored_bytes > 0 || found->may_have_events;
        reef_loader_add_loss(surveying->loader,
                             (struct reef_loss){REEF_NONE, "unreadable_process", had_data, text, true});
        return true;
    }
    if (found->mpi_size > REEF_MAX_LOCATIONS)
        return reef_fail(error, "%s" REEF_DEFINITIONS_SUFFIX ": %u ranks are past the limit of %d locations",
                         path, found->mpi_size, REEF_MAX_LOCATIONS);
    struct reef_process *process = &found->process;
    process->path = path;
    process->command = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    join_node(surveying->loader, found, readings, bytes);
    while (reef_bytes_left(bytes) > 0) {
        uint32_t word = reef_loader_string(surveying->loader, reef_take_text(bytes));
        g_array_append_val(process->command, word);
    }
    reef_loader_share(surveying->loader, &process->command);
    g_ptr_array_add(surveying->all, found);
    return true;
}

bool reef_survey_processes(struct reef_loader *loader, const GPtrArray *paths,
                           struct reef_found_process *room, GPtrArray *all, GError **error)
{
    return reef_relay(&(struct reef_relay){loader->trace, loader->threads, paths->len, false,
                                           &(struct surveying){loader, paths, room, all}, put_survey,
                                           take_survey, .opens_briefly = true},
                      error);
}
