/* The checks and the state that the event callbacks share. */
#include "communicators.h"
#include "read_events.h"
#include "report.h"

#include <inttypes.h>

static void check_attributes(const OTF2_AttributeList *attributes)
{
    uint32_t count = attributes ? OTF2_AttributeList_GetNumberOfElements(attributes) : 0;
    for (uint32_t i = 0; i < count; i++) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value);
        const struct typed_name *attribute = resolve(ATTRIBUTE, id);
        if (attribute && attribute->type != type)
            report("attribute-type", "\"%s\" has type %u, not %u", attribute->name, attribute->type, type);
        resolve_value(type, value);
    }
}

static void check_time(const struct walk *walk, OTF2_TimeStamp time)
{
    if (time < walk->event.time)
        report("time-order", "time goes back from %" PRIu64 " to %" PRIu64, walk->event.time, time);
    if (archive_clock.definitions > 0 &&
        (time < archive_clock.first_tick || time - archive_clock.first_tick > archive_clock.length))
        report("clock-range", "%" PRIu64 " is outside the %" PRIu64 " ticks from %" PRIu64, time,
               archive_clock.length, archive_clock.first_tick);
}

struct walk *begin_event(struct walk *walk, struct event_place event, const OTF2_AttributeList *attributes)
{
    report_at_event(event.record, event.location, event.position);
    check_time(walk, event.time);
    check_attributes(attributes);
    walk->event = event;

    struct process_walk *process = walk->process;
    process->has_events = true;
    if (walk->location->group == process->group) {
        process->first_time = MIN(process->first_time, event.time);
        process->last_time = MAX(process->last_time, event.time);
    }
    return walk;
}

void add_step(struct walk *walk, struct step step)
{
    step.place = walk->event;
    g_array_append_val(walk->process->steps, step);
}

struct frame *innermost_frame(const struct walk *walk)
{
    return &g_array_index(walk->frames, struct frame, walk->frames->len - 1);
}

bool is_on_stream(const struct walk *walk)
{
    return walk->location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
}

void check_inside_mpi_call(const struct walk *walk)
{
    const struct region *region = innermost_frame(walk)->region;
    if (!region || region->paradigm != OTF2_PARADIGM_MPI)
        report("mpi-outside-call", "the innermost region, \"%s\", is no MPI call",
               region ? region->name : "");
}

const struct comm *resolve_own_comm(const struct walk *walk, OTF2_CommRef id)
{
    const struct comm *comm = resolve(COMM, id);
    return comm && check_membership(comm, walk->process->group) ? comm : NULL;
}
