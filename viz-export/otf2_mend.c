#include "viz-export/otf2_mend.h"

#include <otf2/OTF2_Definitions.h>

#define FIRST_FRESH_ID (1ULL << 40)

// Those from COMM on may last to the end.
enum resource { UNTRACKED, REQUEST, ACCESS, LOCK, TRANSFER, THREAD, COMM, WINDOW, HANDLE, ENDED_THREAD };
enum action { BEGINS, CONTINUES, ENDS };
enum { NO_FIELD = -1 };

// What each record does, to which resource, and in which fields it names that one's scope and id.
static const struct rule {
    enum resource resource;
    enum action action;
    int scope;
    int id;
    uint8_t begun_by; // the record that must have begun it, where that matters
} rules[256] = {
    [REEF_MPI_ISEND] = {REQUEST, BEGINS, NO_FIELD, 4, 0},
    [REEF_MPI_IRECV_REQUEST] = {REQUEST, BEGINS, NO_FIELD, 0, 0},
    [REEF_COLLECTIVE_REQUEST] = {REQUEST, BEGINS, NO_FIELD, 0, 0},
    [REEF_MPI_REQUEST_TEST] = {REQUEST, CONTINUES, NO_FIELD, 0, 0},
    [REEF_MPI_REQUEST_CANCELLED] = {REQUEST, ENDS, NO_FIELD, 0, 0},
    [REEF_MPI_ISEND_COMPLETE] = {REQUEST, ENDS, NO_FIELD, 0, REEF_MPI_ISEND},
    [REEF_MPI_IRECV] = {REQUEST, ENDS, NO_FIELD, 4, REEF_MPI_IRECV_REQUEST},
    [REEF_COLLECTIVE_COMPLETE] = {REQUEST, ENDS, NO_FIELD, 5, REEF_COLLECTIVE_REQUEST},
    [REEF_RMA_PUT] = {ACCESS, BEGINS, 0, 3, 0},
    [REEF_RMA_GET] = {ACCESS, BEGINS, 0, 3, 0},
    [REEF_RMA_ATOMIC] = {ACCESS, BEGINS, 0, 5, 0},
    [REEF_RMA_COMPLETE_BLOCKING] = {ACCESS, ENDS, 0, 1, 0},
    [REEF_RMA_COMPLETE_NON_BLOCKING] = {ACCESS, ENDS, 0, 1, 0},
    [REEF_RMA_COMPLETE_REMOTE] = {ACCESS, CONTINUES, 0, 1, 0},
    [REEF_RMA_REQUEST_LOCK] = {LOCK, BEGINS, 0, 1, 0},
    [REEF_RMA_RELEASE_LOCK] = {LOCK, ENDS, 0, 1, 0},
    [REEF_IO_OPERATION_BEGIN] = {TRANSFER, BEGINS, 0, 4, 0},
    [REEF_IO_OPERATION_ISSUED] = {TRANSFER, CONTINUES, 0, 1, 0},
    [REEF_IO_OPERATION_COMPLETE] = {TRANSFER, ENDS, 0, 2, 0},
    [REEF_IO_OPERATION_CANCELLED] = {TRANSFER, ENDS, 0, 1, 0},
    [REEF_COMM_CREATE] = {COMM, BEGINS, NO_FIELD, 0, 0},
    [REEF_COMM_DESTROY] = {COMM, ENDS, NO_FIELD, 0, 0},
    [REEF_RMA_WIN_CREATE] = {WINDOW, BEGINS, NO_FIELD, 0, 0},
    [REEF_RMA_WIN_DESTROY] = {WINDOW, ENDS, NO_FIELD, 0, 0},
    [REEF_IO_CREATE_HANDLE] = {HANDLE, BEGINS, NO_FIELD, 0, 0},
    [REEF_IO_SEEK] = {HANDLE, CONTINUES, NO_FIELD, 0, 0},
    [REEF_IO_DESTROY_HANDLE] = {HANDLE, ENDS, NO_FIELD, 0, 0},
    [REEF_THREAD_CREATE] = {THREAD, BEGINS, 0, 1, 0},
    [REEF_THREAD_BEGIN] = {THREAD, ENDS, 0, 1, 0},
    [REEF_THREAD_END] = {ENDED_THREAD, BEGINS, 0, 1, 0},
    [REEF_THREAD_WAIT] = {ENDED_THREAD, ENDS, 0, 1, 0},
};

struct begun {
    struct reef_key key;
    uint64_t exported_id;
    uint8_t type;
    bool is_open;     // a one-sided operation stays known, for its remote completion
    bool id_is_taken; // by an earlier operation whose end is missing, and which so stays open for good
};

struct reef_mender {
    const struct reef_trace *trace;
    reef_event_sink *sink;
    void *context;
    GHashTable *begun;
    uint64_t fresh_ids;
};

struct reef_mender *reef_mender_new(const struct reef_trace *trace, reef_event_sink *sink, void *context)
{
    struct reef_mender *mender = g_new(struct reef_mender, 1);
    *mender = (struct reef_mender){trace, sink, context, reef_keyed_new(g_free), FIRST_FRESH_ID};
    return mender;
}

void reef_mender_free(struct reef_mender *mender)
{
    g_hash_table_unref(mender->begun);
    g_free(mender);
}

static struct reef_key key_of(const struct reef_event *event)
{
    const struct rule *rule = &rules[event->type];
    return REEF_KEY(rule->resource, rule->scope == NO_FIELD ? 0 : (uint32_t)event->field[rule->scope],
                    REEF_WIDE(event->field[rule->id]));
}

static void begin(struct reef_mender *mender, uint32_t location, struct reef_event *event)
{
    const struct rule *rule = &rules[event->type];
    struct begun *begun = reef_keyed_ensure(mender->begun, key_of(event), sizeof *begun);
    bool id_is_taken =
        begun->id_is_taken || (begun->is_open && (rule->resource == REQUEST || rule->resource == TRANSFER));
    if (id_is_taken)
        event->field[rule->id] = mender->fresh_ids++;
    *begun = (struct begun){begun->key, event->field[rule->id], event->type, true, id_is_taken};
    mender->sink(mender->context, location, event);
}

static void make_up_beginning(struct reef_mender *mender, uint32_t location, enum reef_record type,
                              uint64_t id, uint64_t time)
{
    struct reef_event made = {.time = time, .type = type, .made_up = true, .field = {id}};
    if (type == REEF_IO_CREATE_HANDLE)
        made.field[1] = OTF2_IO_ACCESS_MODE_READ_WRITE;
    begin(mender, location, &made);
}

// Returns false if the event says nothing without its beginning.
static bool do_without_beginning(struct reef_mender *mender, uint32_t location, struct reef_event *event)
{
    const struct rule *rule = &rules[event->type];
    if (event->type == REEF_MPI_IRECV)
        event->type = REEF_MPI_RECV;
    else if (event->type == REEF_THREAD_BEGIN)
        event->field[rule->id] = OTF2_UNDEFINED_UINT64;
    else if (event->type == REEF_COLLECTIVE_COMPLETE)
        make_up_beginning(mender, location, REEF_COLLECTIVE_REQUEST, event->field[rule->id], event->time);
    else
        return false;
    return true;
}

static struct begun *beginning_of(const struct reef_mender *mender, const struct reef_event *event)
{
    const struct rule *rule = &rules[event->type];
    struct begun *begun = rule->resource == UNTRACKED ? NULL : reef_keyed_find(mender->begun, key_of(event));
    bool fits = begun && (begun->is_open || rule->action == CONTINUES) &&
                (!rule->begun_by || rule->begun_by == begun->type);
    return fits ? begun : NULL;
}

enum reef_step reef_step_of(const struct reef_event *event, struct reef_key *key)
{
    const struct rule *rule = &rules[event->type];
    if (rule->resource == UNTRACKED || rule->resource >= COMM || rule->action == CONTINUES)
        return REEF_NO_STEP;
    *key = key_of(event);
    if (rule->action == ENDS)
        return REEF_LAST_STEP;
    return rule->resource == REQUEST ? REEF_FIRST_STEP : REEF_SHARED_FIRST_STEP;
}

void reef_mender_pass(void *context, uint32_t location, struct reef_event *event)
{
    struct reef_mender *mender = context;
    const struct rule *rule = &rules[event->type];
    if (rule->resource == UNTRACKED || reef_location_at(mender->trace, location)->is_gpu) {
        mender->sink(mender->context, location, event);
        return;
    }
    uint64_t handle = event->field[REEF_HANDLE_FIELD];
    // The handles of POSIX files are defined as open from the start.
    if (event->type == REEF_IO_OPERATION_BEGIN && reef_file_at(mender->trace, handle)->comm != REEF_NONE &&
        !reef_keyed_find(mender->begun, REEF_KEY(HANDLE, 0, REEF_WIDE(handle))))
        make_up_beginning(mender, location, REEF_IO_CREATE_HANDLE, handle, event->time);
    if (rule->action == BEGINS) {
        begin(mender, location, event);
        return;
    }
    if (!beginning_of(mender, event) && !do_without_beginning(mender, location, event))
        return;
    struct begun *begun = beginning_of(mender, event);
    if (begun) {
        event->field[rule->id] = begun->exported_id;
        begun->is_open &= rule->action != ENDS;
        if (!begun->is_open && !begun->id_is_taken && rule->resource != ACCESS)
            g_hash_table_remove(mender->begun, begun);
    }
    mender->sink(mender->context, location, event);
}
