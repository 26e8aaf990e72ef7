#include "analyzer/pairing/remains.h"

#include "analyzer/pairing/end_steps.h"
#include "analyzer/store/carrier.h"

enum { OPEN_CALLS, UNRECEIVED };

struct unreceived {
    struct reef_key key; // the route
    guint count;
};

static void add_awaited(GArray *awaited, struct reef_awaited one)
{
    g_array_append_val(awaited, one);
}

static GArray *list_awaited(const struct reef_trace *trace, const struct reef_last_call *call,
                            uint32_t location, const struct reef_ends *ends,
                            const struct reef_attendances *attendances)
{
    GArray *awaited = g_array_new(FALSE, FALSE, sizeof(struct reef_awaited));
    const struct reef_participation *collective = reef_blocking_collective(attendances, location);
    if (collective)
        add_awaited(awaited, (struct reef_awaited){true, .collective = *collective});
    if (call->probes)
        add_awaited(awaited, (struct reef_awaited){.is_probed = true, .route = call->probe});
    uint32_t rank = reef_process_at(trace, reef_location_at(trace, location)->process)->rank;
    if (call->sends)
        add_awaited(awaited, (struct reef_awaited){.sends = true,
                                                   .route = reef_route_in(trace, rank, call->send, true)});
    for (uint32_t i = 0; i < call->request_count; i++) {
        const struct reef_end *end = reef_end_of_request(ends, call->requests[i]);
        if ((collective = reef_requested_collective(attendances, call->requests[i])))
            add_awaited(awaited, (struct reef_awaited){true, .collective = *collective});
        else if (end && end->route.comm != REEF_NONE)
            add_awaited(awaited, (struct reef_awaited){.sends = end->sends, .route = end->route});
    }
    return awaited;
}

static void carry_thread(struct reef_carrier *carrier, struct reef_thread_remains *thread)
{
    REEF_CARRY(carrier, &thread->call);
    REEF_CARRY(carrier, &thread->is_stuck);
    thread->call.requests = NULL;
    if (!thread->is_stuck)
        return;
    if (carrier->unpacks)
        thread->awaited = g_array_new(FALSE, FALSE, sizeof(struct reef_awaited));
    reef_carry_array(carrier, thread->awaited);
    const char *words = thread->unfinished ? thread->unfinished : "";
    reef_carry_text(carrier, &words);
    if (carrier->unpacks && words[0])
        thread->unfinished = g_strdup(words);
}

static void clear_thread(struct reef_thread_remains *thread)
{
    g_clear_pointer(&thread->awaited, g_array_unref);
    g_free(thread->unfinished);
}

void reef_leave_remains(struct reef_pairing *pairing, uint32_t process_index,
                        const struct reef_last_calls *calls, const struct reef_ends *ends,
                        const struct reef_attendances *attendances, const struct reef_unfinished *unfinished)
{
    const struct reef_process *process = calls->process;
    g_auto(reef_carrier) carrier = reef_packing();
    for (uint32_t i = 0; i < process->location_count; i++) {
        const struct reef_last_call *call = &calls->by_thread[i];
        struct reef_thread_remains thread = {*call, reef_is_stuck(pairing->trace, process, call), NULL, NULL};
        if (thread.is_stuck) {
            pairing->traits[process_index] |= REEF_IS_STUCK;
            pairing->is_stuck[process->first_location + i] = true;
            thread.awaited =
                list_awaited(pairing->trace, call, process->first_location + i, ends, attendances);
            thread.unfinished =
                reef_words_for_unfinished(unfinished, reef_region_at(pairing->trace, call->region)->name);
        }
        carry_thread(&carrier, &thread);
        clear_thread(&thread);
    }
    g_autoptr(GArray) posted = g_array_new(FALSE, FALSE, sizeof(struct reef_route));
    g_autoptr(GArray) memberships = g_array_new(FALSE, FALSE, sizeof(struct reef_membership));
    reef_list_posted_receives(ends, posted);
    reef_list_memberships(attendances, memberships);
    reef_carry_array(&carrier, posted);
    reef_carry_array(&carrier, memberships);
    reef_mail_send_parcel(pairing->mail[REEF_MAIL_REMAINS], REEF_KEY(OPEN_CALLS, process_index),
                          carrier.parcel);
}

void reef_leave_unreceived(const struct reef_pairing *pairing, uint32_t process, GArray *routes)
{
    if (routes->len == 0)
        return;
    g_auto(reef_carrier) carrier = reef_packing();
    reef_carry_array(&carrier, routes);
    reef_mail_send_parcel(pairing->mail[REEF_MAIL_REMAINS], REEF_KEY(UNRECEIVED, process), carrier.parcel);
}

static void unpack_open_calls(struct reef_remains *remains, uint32_t index, struct reef_carrier *carrier)
{
    const struct reef_process *process = reef_process_at(remains->pairing->trace, index);
    for (uint32_t i = 0; i < process->location_count; i++)
        carry_thread(carrier, &remains->threads[process->first_location + i]);
    remains->posted[index] = g_array_new(FALSE, FALSE, sizeof(struct reef_route));
    reef_carry_array(carrier, remains->posted[index]);
    g_autoptr(GArray) memberships = g_array_new(FALSE, FALSE, sizeof(struct reef_membership));
    reef_carry_array(carrier, memberships);
    for (guint i = 0; i < memberships->len; i++) {
        const struct reef_membership *member = &g_array_index(memberships, struct reef_membership, i);
        *(struct reef_membership *)reef_keyed_ensure(remains->memberships, member->key, sizeof *member) =
            *member;
    }
}

static void unpack_unreceived(struct reef_remains *remains, struct reef_carrier *carrier)
{
    g_autoptr(GArray) routes = g_array_new(FALSE, FALSE, sizeof(struct reef_route));
    reef_carry_array(carrier, routes);
    for (guint i = 0; i < routes->len; i++) {
        struct unreceived *sends =
            reef_keyed_ensure(remains->unreceived,
                              reef_key_of_route(g_array_index(routes, struct reef_route, i)), sizeof *sends);
        sends->count++;
    }
}

struct reef_remains *reef_gather_remains(const struct reef_pairing *pairing)
{
    const struct reef_trace *trace = pairing->trace;
    bool any_is_stuck = false;
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        any_is_stuck |= pairing->traits[i] & REEF_IS_STUCK;
    if (any_is_stuck)
        reef_mail_deliver_to_chief(pairing->mail[REEF_MAIL_REMAINS]);
    if (!any_is_stuck || !reef_is_chief())
        return NULL;
    struct reef_remains *remains = g_new(struct reef_remains, 1);
    *remains = (struct reef_remains){pairing, g_new0(struct reef_thread_remains, trace->locations->len),
                                     g_new0(GArray *, trace->ranked_processes), reef_keyed_new(g_free),
                                     reef_keyed_new(g_free)};
    guint count;
    const struct reef_letter *letters = reef_mail_letters(pairing->mail[REEF_MAIL_REMAINS], &count);
    for (const struct reef_letter *letter = letters; letter < letters + count; letter++) {
        g_auto(reef_carrier) carrier = reef_unpacking(reef_tape_parcel(pairing->spill, &letter->tape));
        if (letter->address.part[0] == OPEN_CALLS)
            unpack_open_calls(remains, letter->address.part[1], &carrier);
        else
            unpack_unreceived(remains, &carrier);
    }
    return remains;
}

void reef_remains_free(struct reef_remains *remains)
{
    const struct reef_trace *trace = remains->pairing->trace;
    for (guint i = 0; i < trace->locations->len; i++)
        clear_thread(&remains->threads[i]);
    for (uint32_t i = 0; i < trace->ranked_processes; i++)
        g_clear_pointer(&remains->posted[i], g_array_unref);
    g_hash_table_unref(remains->unreceived);
    g_hash_table_unref(remains->memberships);
    g_free(remains->posted);
    g_free(remains->threads);
    g_free(remains);
}

static bool is_certain(const struct reef_pairing *pairing, uint32_t rank)
{
    uint32_t process = reef_process_index(pairing->trace, rank);
    return process != REEF_NONE && !(pairing->traits[process] & REEF_IS_UNCERTAIN);
}

bool reef_partner_is_ready(const struct reef_remains *remains, struct reef_route route, bool sends)
{
    if (!is_certain(remains->pairing, route.from) || !is_certain(remains->pairing, route.to))
        return false;
    const struct unreceived *sent = reef_keyed_find(remains->unreceived, reef_key_of_route(route));
    guint unreceived = sent ? sent->count : 0;
    const GArray *receives = remains->posted[reef_process_index(remains->pairing->trace, route.to)];
    guint posted = 0;
    for (guint i = 0; i < receives->len; i++)
        posted += reef_could_take(g_array_index(receives, struct reef_route, i), route);
    return sends ? posted >= unreceived : unreceived > 0 && unreceived >= posted;
}

bool reef_has_joined(const struct reef_remains *remains, const struct reef_participation *collective,
                     uint32_t rank)
{
    const struct reef_membership *member =
        reef_keyed_find(remains->memberships, REEF_KEY(collective->comm, collective->window, rank));
    if (!member)
        return false;
    bool is_same_kind = member->last_operation == collective->operation;
    if (!remains->pairing->can_count)
        return member->unfinished > 0 && is_same_kind;
    return member->entered > collective->ordinal + 1 ||
           (member->entered == collective->ordinal + 1 && is_same_kind);
}
