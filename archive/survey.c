// The first look at a process: who it is, what its clock read, and where its frames are.
#include "archive/definition_file.h"
#include "archive/load.h"

struct survey {
    struct reef_loader *loader;
    struct reef_found_process *found;
    GArray *readings;
    char *host;
    uint64_t clock_source;
};

static void free_location(void *data)
{
    struct reef_location *location = data;
    g_clear_pointer(&location->frames, g_array_unref);
    g_free(location);
}

struct reef_location *reef_found_location(struct reef_found_process *found, uint32_t local_id)
{
    struct reef_location *location = g_hash_table_lookup(found->locations, GUINT_TO_POINTER(local_id));
    if (!location) {
        location = g_new0(struct reef_location, 1);
        location->local_id = local_id;
        location->frames = g_array_new(FALSE, FALSE, sizeof(struct reef_frame_place));
        g_hash_table_insert(found->locations, GUINT_TO_POINTER(local_id), location);
    }
    return location;
}

void reef_found_process_free(struct reef_found_process *found)
{
    reef_process_clear(&found->process);
    g_hash_table_unref(found->locations);
    g_free(found->boot_id);
    g_free(found->pending);
    g_free(found);
}

static void read_identity(struct survey *survey, const struct reef_definition *definition)
{
    struct reef_found_process *found = survey->found;
    if (survey->host)
        return;
    found->process.pid = (uint32_t)reef_number(definition, 0);
    found->kernel_start = reef_number(definition, 1);
    survey->clock_source = reef_number(definition, 2);
    found->launcher_rank = (uint32_t)reef_number(definition, 3);
    found->launcher_size = (uint32_t)reef_number(definition, 4);
    found->process.clock_reads_ticks = reef_number(definition, 5);
    found->pid_namespace = reef_number(definition, 6);
    survey->host = g_strdup(reef_text(definition, 0));
    found->boot_id = g_strdup(reef_text(definition, 1));
    for (size_t i = 2; i < definition->text_count; i++) {
        uint32_t word = reef_loader_string(survey->loader, definition->texts[i]);
        g_array_append_val(found->process.command, word);
    }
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
        g_array_append_val(survey->readings, status);
    } else if (definition->type == REEF_DEFINE_RANK) {
        found->mpi_rank = (uint32_t)reef_number(definition, 0);
        found->mpi_size = (uint32_t)MIN(reef_number(definition, 1), UINT32_MAX);
    } else if (definition->type == REEF_DEFINE_GPU_LANE || definition->type == REEF_DEFINE_CONTEXT ||
               definition->type == REEF_DEFINE_NCCL_COMM) {
        found->uses_gpu = true;
    }
}

static void join_node(struct survey *survey)
{
    struct reef_trace *trace = survey->loader->trace;
    struct reef_found_process *found = survey->found;
    const char *host = survey->host ? survey->host : "unknown";
    // A process whose identity is lost shares its clock with nobody.
    g_autofree char *key =
        g_strdup_printf("%s %s %" G_GUINT64_FORMAT, host, survey->host ? found->boot_id : found->process.path,
                        survey->clock_source);
    bool added;
    found->process.node =
        reef_loader_intern(survey->loader->node_ids, key, strlen(key), trace->nodes->len, &added);
    if (added) {
        struct reef_node node = {.host = reef_loader_text(survey->loader, host), .clock = reef_clock_new()};
        g_array_append_val(trace->nodes, node);
    }
    for (guint i = 0; i < survey->readings->len; i++) {
        const struct reef_status *status = &g_array_index(survey->readings, struct reef_status, i);
        reef_clock_add_reading(reef_node_at(trace, found->process.node)->clock, status);
        found->first_ticks = MIN(found->first_ticks, status->ticks);
        if (status->ticks >= found->process.status.ticks)
            found->process.status = *status;
    }
}

bool reef_survey_process(struct reef_loader *loader, const char *path, GPtrArray *all, GError **error)
{
    struct reef_found_process *found = g_new(struct reef_found_process, 1);
    *found = (struct reef_found_process){
        .process = {.path = g_strdup(path),
                    .rank = REEF_NONE,
                    .command = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                    .live_frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)},
        .locations = g_hash_table_new_full(NULL, NULL, NULL, free_location),
        .launcher_rank = REEF_NONE,
        .mpi_rank = REEF_NONE,
        .first_ticks = UINT64_MAX,
    };
    g_ptr_array_add(all, found);
    reef_found_location(found, 0);
    if (!reef_index_frames(loader, found, error))
        return false;

    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(struct reef_status));
    if (found->process.status.ticks != 0)
        g_array_append_val(readings, found->process.status);
    struct survey survey = {.loader = loader, .found = found, .readings = readings};
    struct reef_definition_file file;
    if (!reef_read_definitions(path, found->pending, loader->zstd, visit, &survey, &file, error))
        return false;
    if (readings->len > 0) {
        join_node(&survey);
        found->process.stored_bytes += file.size;
    } else {
        // Empty files are those of a process that was only just starting.
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *text = g_strdup_printf("process %s is left out: its definitions are gone", name);
        bool had_data = file.size > 0 || found->frames > 0;
        reef_loader_add_loss(loader,
                             (struct reef_loss){REEF_NONE, "unreadable_process", had_data, text, true});
        g_ptr_array_remove_index(all, all->len - 1);
        found = NULL;
    }
    g_free(survey.host);

    if (found && found->mpi_size > REEF_MAX_LOCATIONS)
        return reef_fail(error, "%s" REEF_DEFINITIONS_SUFFIX ": %u ranks are past the limit of %d locations",
                         path, found->mpi_size, REEF_MAX_LOCATIONS);
    return true;
}
