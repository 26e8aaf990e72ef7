#include "analyzer/explain/trail.h"

#include "analyzer/explain/trail_pen.h"
#include "analyzer/spans.h"
#include "archive/keyed.h"

struct reef_trail_writer *reef_trail_writer_new(struct reef_story *story)
{
    const struct reef_trace *trace = story->trace;
    struct reef_trail_writer *writer = g_new0(struct reef_trail_writer, 1);
    writer->story = story;
    writer->has_view = !reef_view_is_whole(story->view);
    writer->habits = story->habits;
    writer->has_named_regions = story->step || story->change_count > 0;
    writer->usual_code = reef_keyed_new(g_free);
    writer->changes = g_new(uint32_t, trace->regions->len);
    writer->is_step = story->step ? g_new(bool, trace->regions->len) : NULL;
    for (guint i = 0; i < trace->regions->len; i++) {
        const char *name = reef_region_at(trace, i)->name;
        writer->changes[i] = reef_changes_naming(story->changes, story->change_count, name);
        if (story->step)
            writer->is_step[i] = reef_goes_by(name, story->step);
    }
    return writer;
}

static void settle_totals(const struct reef_story *story, struct reef_recent_activity *recent)
{
    if (recent->activity)
        reef_activity_add(story->activities, recent->activity, &recent->totals);
    recent->totals = (struct reef_activity_totals){0};
}

void reef_trail_writer_free(struct reef_trail_writer *writer)
{
    for (size_t i = 0; i < G_N_ELEMENTS(writer->recent); i++)
        settle_totals(writer->story, &writer->recent[i]);
    g_hash_table_unref(writer->usual_code);
    g_free(writer->changes);
    g_free(writer->is_step);
    g_free(writer);
}

void reef_trail_recall(struct reef_trail_writer *writer, struct reef_recent_activity *recent,
                       uint64_t function, uint64_t place, uint64_t rest)
{
    settle_totals(writer->story, recent);
    recent->key = (struct reef_activity_words){function, place, rest};
    struct reef_activity_key key;
    memcpy(&key, &recent->key, sizeof key);
    recent->activity = reef_activity_of(writer->story->activities, &key);
    recent->id = recent->activity->id;
}

void reef_trail_writer_begin(struct reef_trail_writer *writer, struct reef_reading *reading, uint32_t process)
{
    struct reef_story *story = writer->story;
    writer->process = reef_process_at(story->trace, process);
    writer->index = process;
    writer->is_in_view = reef_view_has_process(story->view, story->trace, process);
    writer->own = (struct reef_process_story){.lead = writer->process->first_location,
                                              .work = {writer->process->begin_ns, writer->process->end_ns}};
    writer->trails = g_new0(struct reef_trail, writer->process->location_count);
    writer->kernels_running = writer->steps_open = 0;
    for (uint32_t i = 0; i < writer->process->location_count; i++) {
        uint32_t id = writer->process->first_location + i;
        const struct reef_location *location = reef_location_at(story->trace, id);
        struct reef_trail *trail = &writer->trails[i];
        trail->is_counted =
            writer->is_in_view && writer->process->rank != REEF_NONE && (i == 0 || location->is_gpu);
        if (location->kind == REEF_LOCATION_STREAM)
            trail->gap = story->device_users[location->gpu.device] > 1 ? REEF_ACTIVITY_GPU_TURN
                                                                       : REEF_ACTIVITY_GPU_GAP;
        if (location->kind == REEF_LOCATION_THREAD && location->begin_ns > 0)
            REEF_LOG(story->spill, &trail->log, location->begin_ns, REEF_ACTIVITY_NOT_BEGUN);
    }
    writer->reading = reading;
}

static void add_stretch(const struct reef_story *story, struct reef_log *log, uint64_t begin_ns,
                        uint64_t end_ns)
{
    REEF_LOG(story->spill, log, end_ns, end_ns - begin_ns);
}

static uint8_t traits_of_copy(const struct reef_event *copy)
{
    // Other tools, which give no correlation either, do not tell pinned memory from pageable.
    bool is_pageable = reef_event_has(copy, REEF_ATTRIBUTE_CORRELATION) &&
                       (reef_memory_of(copy, REEF_ATTRIBUTE_FROM_MEMORY) == REEF_HOST ||
                        reef_memory_of(copy, REEF_ATTRIBUTE_TO_MEMORY) == REEF_HOST);
    return (copy->field[REEF_TRANSFER_BYTES] >= REEF_SMALL_COPY ? REEF_TRAIT_LARGE : 0) |
           (reef_event_has(copy, REEF_ATTRIBUTE_OWNER) ? REEF_TRAIT_FOR_MESSAGE : 0) |
           (is_pageable ? REEF_TRAIT_PAGEABLE : 0);
}

static void begin_work(struct reef_trail_writer *writer, struct reef_trail *trail,
                       const struct reef_event *event)
{
    if (event->time > trail->log.last_ns)
        REEF_LOG(writer->story->spill, &trail->log, event->time, trail->gap);
    struct reef_stretch *gpu = &writer->own.gpu;
    gpu->begin_ns = gpu->end_ns ? gpu->begin_ns : event->time;
    gpu->end_ns = event->time;
    trail->correlation = (uint32_t)reef_event_attribute(event, REEF_ATTRIBUTE_CORRELATION, 0);
    if (event->type == REEF_ENTER) {
        uint32_t region = (uint32_t)event->field[REEF_REGION_FIELD];
        trail->open = (struct reef_activity_key){
            .region = region,
            .kind = REEF_ACTIVITY_GPU_REGION,
            .traits = reef_event_has(event, REEF_ATTRIBUTE_GRAPH) ? REEF_TRAIT_IN_GRAPH : 0,
            .changes = writer->changes[region]};
        trail->bytes = 0;
        if (writer->kernels_running++ == 0)
            writer->busy_since_ns = event->time;
        return;
    }
    trail->bytes = event->field[REEF_TRANSFER_BYTES];
    trail->open = (struct reef_activity_key){.region = REEF_NONE,
                                             .kind = REEF_ACTIVITY_COPY,
                                             .traits = traits_of_copy(event),
                                             .from = reef_memory_of(event, REEF_ATTRIBUTE_FROM_MEMORY),
                                             .to = reef_memory_of(event, REEF_ATTRIBUTE_TO_MEMORY)};
}

static void end_work(struct reef_trail_writer *writer, struct reef_trail *trail, uint64_t end_ns)
{
    struct reef_launch *launch = reef_launches_find(&writer->launches, trail->correlation);
    trail->open.site = launch ? launch->site : REEF_NONE;
    if (launch) {
        launch->is_answered = true;
        trail->open.changes |= launch->changes;
    }
    struct reef_activity_totals *totals = reef_trail_extend(writer, trail, &trail->open, end_ns);
    writer->own.gpu.end_ns = end_ns;
    totals->count++;
    totals->bytes += trail->bytes;
    if (trail->open.kind == REEF_ACTIVITY_GPU_REGION && --writer->kernels_running == 0)
        add_stretch(writer->story, &writer->story->busy[writer->index], writer->busy_since_ns, end_ns);
    trail->open.kind = REEF_ACTIVITY_NOT_BEGUN;
}

void reef_trail_see_step(struct reef_trail_writer *writer, const struct reef_event *event)
{
    if (!writer->is_step || (event->type != REEF_ENTER && event->type != REEF_LEAVE) ||
        !writer->is_step[event->field[REEF_REGION_FIELD]])
        return;
    if (event->type == REEF_ENTER && writer->steps_open++ == 0)
        writer->step_since_ns = event->time;
    else if (event->type == REEF_LEAVE && --writer->steps_open == 0)
        add_stretch(writer->story, &writer->story->steps[writer->index], writer->step_since_ns, event->time);
}

REEF_INLINE_ACROSS void reef_trail_see_off_thread(struct reef_trail_writer *writer,
                                                  const struct reef_location_reader *reader,
                                                  const struct reef_event *event)
{
    struct reef_trail *trail = &writer->trails[reader->place];
    if (writer->is_step)
        reef_trail_see_step(writer, event);
    if (reader->kind != REEF_LOCATION_STREAM)
        return;
    bool begins = reef_begins_gpu_work(event);
    if ((begins || reef_ends_gpu_work(event)) && trail->open.kind != REEF_ACTIVITY_NOT_BEGUN)
        end_work(writer, trail, event->time);
    if (begins)
        begin_work(writer, trail, event);
}

void reef_trail_writer_end(struct reef_trail_writer *writer)
{
    struct reef_story *story = writer->story;
    uint64_t lead_ns = 0;
    for (uint32_t i = 0; i < writer->process->location_count; i++) {
        uint32_t id = writer->process->first_location + i;
        struct reef_trail *trail = &writer->trails[i];
        if (trail->has_begun)
            reef_trail_end_thread(writer, trail, reef_location_at(story->trace, id)->end_ns);
        reef_log_close(story->spill, &trail->log);
        story->trails[id] = trail->log;
        if (trail->library_ns > lead_ns) {
            lead_ns = trail->library_ns;
            writer->own.lead = id;
        }
    }
    for (uint32_t i = 0; i < writer->process->location_count; i++) {
        if (writer->process->first_location + i == writer->own.lead)
            story->milestones[writer->index] = writer->trails[i].milestones;
        else
            reef_log_clear(&writer->trails[i].milestones);
    }
    story->processes[writer->index] = writer->own;
    reef_log_close(story->spill, &story->steps[writer->index]);
    reef_log_close(story->spill, &story->busy[writer->index]);
    g_hash_table_remove_all(writer->usual_code);
    reef_launches_clear(&writer->launches);
    g_clear_pointer(&writer->trails, g_free);
}
