#include "analyzer/pairing/gpu_sharing.h"

#include "analyzer/explain/story.h"
#include "analyzer/pairing/gpu_use.h"
#include "analyzer/spans.h"
#include "archive/parallel.h"

// Below these, a note's kind is twice an activity, and 1 more where that begins.
enum { WORK_ENDS = 2 * REEF_GPU_ACTIVITIES, WANTS_TURN };

struct note {
    uint64_t kind;
    uint64_t time_step;
    uint64_t lane;   // its place in the process
    uint64_t detail; // the signal of the end, or for how long the work has been ready
};

struct turn {
    uint64_t lane;
    uint64_t end_step;
    uint64_t length_ns;
    uint64_t cause;
    uint64_t signal;
};

struct used_device {
    uint32_t id;
    bool is_shared;
    uint64_t last_ns;
    struct reef_tape_writer letter;
};

struct reef_gpu_user {
    const struct reef_pairing *pairing;
    uint32_t process;
    bool is_in_view;
    uint32_t count;
    struct used_device devices[];
};

static struct used_device *find_device(struct reef_gpu_user *user, uint32_t id)
{
    struct used_device *device = user->devices;
    while (device < user->devices + user->count && device->id != id)
        device++;
    return device;
}

struct reef_gpu_user *reef_gpu_user_new(const struct reef_pairing *pairing, uint32_t process_index)
{
    const struct reef_process *process = reef_process_at(pairing->trace, process_index);
    struct reef_gpu_user *user = g_malloc(sizeof *user + process->location_count * sizeof *user->devices);
    *user =
        (struct reef_gpu_user){pairing, process_index, reef_view_has_rank(pairing->view, process->rank), 0};
    for (uint32_t i = 0; i < process->location_count; i++) {
        const struct reef_location *location = reef_location_at(pairing->trace, process->first_location + i);
        uint32_t id = location->gpu.device;
        if (location->kind == REEF_LOCATION_STREAM && find_device(user, id) == user->devices + user->count)
            user->devices[user->count++] =
                (struct used_device){id, pairing->gpus->devices[id].users > 1, 0,
                                     reef_tape_begin(pairing->spill, REEF_TAPE_BLOCK)};
    }
    if (user->count == 0)
        g_clear_pointer(&user, g_free);
    return user;
}

REEF_APART void write_note(struct used_device *device, uint64_t kind,
                           const struct reef_location_reader *reader, const struct reef_event *event,
                           uint64_t detail)
{
    REEF_TAPE_WRITE(&device->letter, struct note, kind, reef_step_to(&device->last_ns, event->time),
                    reader->place, detail);
}

REEF_INLINE void change(const struct reef_gpu_user *user, struct used_device *device,
                        enum reef_gpu_activity activity, bool begins,
                        const struct reef_location_reader *reader, const struct reef_event *event)
{
    if (user->is_in_view && device->is_shared)
        write_note(device, 2 * activity + begins, reader, event, 0);
    else if (user->is_in_view)
        reef_change_device(user->pairing->gpus, device->id, activity, begins, event->time);
}

REEF_INLINE_ACROSS void reef_gpu_user_see_region(struct reef_gpu_user *user,
                                                 const struct reef_location_reader *reader,
                                                 const struct reef_event *event, bool enters)
{
    if (event->family != REEF_FAMILY_MPI ||
        !user->pairing->gpus->communicates[event->field[REEF_REGION_FIELD]])
        return;
    for (uint32_t i = 0; i < user->count; i++)
        change(user, &user->devices[i], REEF_GPU_MPI, enters, reader, event);
}

REEF_INLINE_ACROSS void reef_gpu_user_see_stream(struct reef_gpu_user *user,
                                                 const struct reef_location_reader *reader,
                                                 const struct reef_event *event)
{
    bool is_region = event->type == REEF_ENTER || event->type == REEF_LEAVE;
    enum reef_gpu_activity activity = !is_region                            ? REEF_GPU_COPY
                                      : event->family == REEF_FAMILY_MEMSET ? REEF_GPU_MEMSET
                                                                            : REEF_GPU_KERNEL;
    change(user, find_device(user, reader->location->gpu.device), activity, !reef_ends_gpu_work(event),
           reader, event);
}

void reef_tell_of_work(struct reef_gpu_user *user, const struct reef_location_reader *reader,
                       const struct reef_event *event, uint64_t signal)
{
    struct used_device *device = find_device(user, reader->location->gpu.device);
    if (device->is_shared)
        write_note(device, WORK_ENDS, reader, event, signal);
}

bool reef_ask_for_turn(struct reef_gpu_user *user, const struct reef_location_reader *reader,
                       const struct reef_event *event, uint64_t ready_ns)
{
    struct used_device *device = find_device(user, reader->location->gpu.device);
    if (device->is_shared)
        write_note(device, WANTS_TURN, reader, event, event->time - ready_ns);
    return device->is_shared;
}

void reef_gpu_user_finish(struct reef_gpu_user *user)
{
    for (struct used_device *device = user->devices; device < user->devices + user->count; device++)
        reef_mail_send(user->pairing->mail[REEF_MAIL_GPU_WORK], REEF_KEY(device->id, user->process),
                       &device->letter);
    g_free(user);
}

struct sharer {
    struct reef_tape_reader letter;
    struct reef_tape_writer answer;
    uint32_t first_location;
    struct note next;
    uint64_t next_ns; // UINT64_MAX at its end
    uint64_t answered_ns;
};

struct pass {
    struct reef_pairing *pairing;
    const struct reef_letter *letters;
    GArray *bundles;
};

static void advance(struct sharer *sharer)
{
    if (REEF_TAPE_READ(&sharer->letter, &sharer->next))
        reef_step_by(&sharer->next_ns, sharer->next.time_step);
    else
        sharer->next_ns = UINT64_MAX;
}

static void follow_device(struct reef_gpu_use *use, uint32_t device, struct sharer *sharers, guint count)
{
    struct turn latest = {0};
    uint64_t ended_ns = 0;
    for (;;) {
        struct sharer *first = sharers;
        for (guint i = 1; i < count; i++)
            first = sharers[i].next_ns < first->next_ns ? &sharers[i] : first;
        if (first->next_ns == UINT64_MAX)
            return;
        const struct note *note = &first->next;
        if (note->kind < WORK_ENDS) {
            reef_change_device(use, device, (enum reef_gpu_activity)(note->kind / 2), note->kind % 2,
                               first->next_ns);
        } else if (note->kind == WORK_ENDS) {
            latest = (struct turn){.cause = first->first_location + note->lane, .signal = note->detail};
            ended_ns = first->next_ns;
        } else if (ended_ns > first->next_ns - note->detail) {
            REEF_TAPE_WRITE(&first->answer, struct turn, note->lane,
                            reef_step_to(&first->answered_ns, ended_ns),
                            ended_ns - (first->next_ns - note->detail), latest.cause, latest.signal);
        }
        advance(first);
    }
}

static void work(void *context, void *worker, struct reef_reading *reading, uint32_t bundle)
{
    (void)worker;
    const struct pass *pass = context;
    const struct reef_pairing *pairing = pass->pairing;
    const guint *bounds = &g_array_index(pass->bundles, guint, bundle);
    const struct reef_letter *letters = pass->letters + bounds[0];
    guint count = bounds[1] - bounds[0];
    g_autofree struct sharer *sharers = g_new0(struct sharer, count);
    for (guint i = 0; i < count; i++) {
        sharers[i].letter = reef_tape_open(pairing->spill, &letters[i].tape);
        sharers[i].answer = reef_tape_begin(pairing->spill, REEF_TAPE_BLOCK);
        sharers[i].first_location =
            reef_process_at(reading->trace, letters[i].address.part[1])->first_location;
        advance(&sharers[i]);
    }
    follow_device(pairing->gpus, letters->address.part[0], sharers, count);
    for (guint i = 0; i < count; i++) {
        reef_tape_close(&sharers[i].letter);
        reef_mail_send(pairing->mail[REEF_MAIL_GPU_TURNS],
                       REEF_KEY(letters[i].address.part[1], letters[i].address.part[0]), &sharers[i].answer);
    }
}

static uint32_t member_with_device(const void *use, const struct reef_key *address)
{
    return reef_member_with_device(use, address->part[0]);
}

void reef_answer_gpu_work(struct reef_pairing *pairing, unsigned threads)
{
    struct reef_mail *mail = pairing->mail[REEF_MAIL_GPU_WORK];
    reef_mail_deliver(mail, member_with_device, pairing->gpus);
    guint count;
    g_autoptr(GArray) bundles = reef_mail_bundles(mail, 1);
    struct pass pass = {pairing, reef_mail_letters(mail, &count), bundles};
    reef_for_each_task(pairing->trace, threads, bundles->len - 1,
                       &(struct reef_parallel_job){.context = &pass, .work = work});
}

static void read_turns(struct reef_story *story, const struct reef_process *process,
                       struct reef_tape_reader turns)
{
    g_autofree struct reef_log *holdups = g_new0(struct reef_log, process->location_count);
    g_autofree struct reef_log *awaits = g_new0(struct reef_log, process->location_count);
    uint64_t end_ns = 0;
    for (struct turn turn; REEF_TAPE_READ(&turns, &turn);) {
        reef_step_by(&end_ns, turn.end_step);
        reef_log_holdup(story->spill, &holdups[turn.lane],
                        &(struct reef_holdup){end_ns - turn.length_ns, end_ns, .cause = (uint32_t)turn.cause,
                                              .region = REEF_NONE, .site = REEF_NONE});
        if (turn.signal != REEF_NO_SIGNAL)
            REEF_LOG(story->spill, &awaits[turn.lane], end_ns, turn.signal);
    }
    reef_tape_close(&turns);
    for (uint32_t i = 0; i < process->location_count; i++) {
        reef_log_absorb(story->spill, &story->holdups[process->first_location + i], &holdups[i]);
        if (story->awaits)
            reef_log_absorb(story->spill, &story->awaits[process->first_location + i], &awaits[i]);
    }
}

void reef_read_gpu_turns(const struct reef_pairing *pairing, uint32_t process)
{
    g_autofree struct reef_gpu_user *user = reef_gpu_user_new(pairing, process);
    for (uint32_t i = 0; user && i < user->count; i++)
        if (user->devices[i].is_shared)
            read_turns(
                pairing->story, reef_process_at(pairing->trace, process),
                reef_mail_open(pairing->mail[REEF_MAIL_GPU_TURNS], REEF_KEY(process, user->devices[i].id)));
}
