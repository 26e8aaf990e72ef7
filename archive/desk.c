#include "archive/desk.h"

#include "archive/courier.h"

#include <stdatomic.h>

struct answer {
    GByteArray *parcel;
    struct reef_delivery *delivery;
};

// A question travels with the tag for its answer at its end. A crew of one has no thread for its desk.
static struct {
    reef_desk_answer *answer;
    void *context;
    GThread *thread;
    atomic_bool is_open;
    GMutex tending;
    GQueue under_way; // answers. Two members that waited for theirs to arrive could wait for each other
    GMutex answering;
    GMutex asking;
    unsigned questions;
} desk;

static GByteArray *answer_and_free(GByteArray *question)
{
    g_mutex_lock(&desk.answering);
    GByteArray *answer = desk.answer(desk.context, question);
    g_mutex_unlock(&desk.answering);
    g_byte_array_unref(question);
    return answer ? answer : g_byte_array_new();
}

static void finish_oldest_answer(void)
{
    g_autofree struct answer *answer = g_queue_pop_head(&desk.under_way);
    reef_courier_await(answer->delivery);
    g_byte_array_unref(answer->parcel);
}

static void answer_to(uint32_t member)
{
    GByteArray *question = reef_courier_receive(member, REEF_TAG_QUESTION);
    int tag;
    memcpy(&tag, question->data + question->len - sizeof tag, sizeof tag);
    struct answer *answer = g_new(struct answer, 1);
    answer->parcel = answer_and_free(g_byte_array_set_size(question, question->len - sizeof tag));
    answer->delivery = reef_courier_send(member, tag, answer->parcel);
    g_queue_push_tail(&desk.under_way, answer);
}

bool reef_desk_tend(void)
{
    if (!g_mutex_trylock(&desk.tending))
        return false;
    bool has_answered = false;
    for (uint32_t member; reef_courier_peek(REEF_TAG_QUESTION, &member); has_answered = true)
        answer_to(member);
    for (const struct answer *oldest;
         (oldest = g_queue_peek_head(&desk.under_way)) && reef_courier_has_delivered(oldest->delivery);)
        finish_oldest_answer();
    g_mutex_unlock(&desk.tending);
    return has_answered;
}

static void *serve(void *unused)
{
    for (int64_t idle_since_us = g_get_monotonic_time(); desk.is_open;) {
        if (reef_desk_tend())
            idle_since_us = g_get_monotonic_time();
        else
            reef_courier_pause(idle_since_us);
    }
    while (desk.under_way.length > 0)
        finish_oldest_answer();
    return unused;
}

void reef_desk_open(reef_desk_answer *answer, void *context)
{
    desk.answer = answer;
    desk.context = context;
    desk.is_open = true;
    if (reef_crew_size() > 1)
        desk.thread = g_thread_new("desk", serve, NULL);
}

void reef_desk_close(void)
{
    reef_crew_meet();
    desk.is_open = false;
    g_clear_pointer(&desk.thread, g_thread_join);
    // No question for the next desk may reach this one.
    reef_crew_meet();
}

static int send_question(uint32_t member, GByteArray *question)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&desk.asking);
    int tag = REEF_TAG_FIRST_ANSWER + (int)(desk.questions++ % (REEF_TAG_LAST - REEF_TAG_FIRST_ANSWER));
    g_byte_array_append(question, (void *)&tag, sizeof tag);
    reef_courier_await(reef_courier_send(member, REEF_TAG_QUESTION, question));
    g_byte_array_unref(question);
    return tag;
}

GByteArray *reef_desk_ask(uint32_t member, GByteArray *question)
{
    question = question ? question : g_byte_array_new();
    if (member == reef_crew_member())
        return answer_and_free(question);
    int tag = send_question(member, question);
    int64_t since_us = g_get_monotonic_time();
    for (uint32_t sender; !reef_courier_peek(tag, &sender);)
        if (!reef_desk_tend())
            reef_courier_pause(since_us);
    return reef_courier_receive(member, tag);
}
