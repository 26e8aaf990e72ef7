/* Reads the events, one location at a time, and checks each as it arrives. */
#pragma once

#include "archive.h"
#include "counts.h"
#include "lifetimes.h"

void read_events(const struct archive *archive, struct counts *counts);

/* The rest is for the files that hold the callbacks. */

struct frame {
    const struct region *region; /* NULL outside all regions */
    bool in_mpi_collective, in_rma_collective;
};

/* What the locations of one process share. */
struct process_walk {
    const struct location_group *group;
    GArray *steps;
    bool has_events;
    OTF2_TimeStamp first_time, last_time; /* without the accelerator groups */
    unsigned program_begins, program_ends;
    OTF2_TimeStamp program_begin_time, program_end_time;
};

struct walk {
    bool exact;
    struct counts *counts;
    struct process_walk *process;
    const struct location *location;
    struct event_place event;
    GArray *frames; /* never empty */
    bool in_thread, in_copy;
    uint64_t copy_id;
};

/* libotf2 starts the parameters of every event callback with these, and BEGIN_EVENT hands them on. */
#define EVENT_PARAMETERS                                                           \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *user, \
        OTF2_AttributeList *attributes
#define BEGIN_EVENT(record) \
    begin_event(user, (struct event_place){record, location, position, time}, attributes)

/* Checks what all events have in common: the time and the attributes. */
struct walk *begin_event(struct walk *walk, struct event_place event, const OTF2_AttributeList *attributes);
void add_step(struct walk *walk, struct step step);
struct frame *innermost_frame(const struct walk *walk);
bool is_on_stream(const struct walk *walk);
void check_inside_mpi_call(const struct walk *walk);
/* NULL, with a report, unless the communicator is defined and the process is a member. */
const struct comm *resolve_own_comm(const struct walk *walk, OTF2_CommRef id);

void set_region_event_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void set_mpi_event_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void set_rma_event_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void set_thread_event_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void set_io_event_callbacks(OTF2_EvtReaderCallbacks *callbacks);
void set_value_event_callbacks(OTF2_EvtReaderCallbacks *callbacks);
