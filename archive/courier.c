#include "archive/courier.h"

#include "archive/crew.h"

#include <sched.h>
#include <unistd.h>

// A parcel travels in pieces, of which only the last is smaller than this.
enum { PIECE_BYTES = 4 << 20 };
// Members that go in step wait often and briefly. One that slept through that would hold up all the others.
enum { EAGER_US = 1000, BUSY_LOOK_US = 10, LONGEST_SLEEP_US = 1000, WATCH_US = 20000 };

// MPI never frees some of its memory.
void __lsan_disable(void) __attribute__((weak));       // NOLINT(bugprone-reserved-identifier)
void __lsan_enable(void) __attribute__((weak));        // NOLINT(bugprone-reserved-identifier)
void __lsan_do_leak_check(void) __attribute__((weak)); // NOLINT(bugprone-reserved-identifier)

#ifdef __SANITIZE_ADDRESS__
__attribute__((weak, visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix.so\n";
}

// The leak check of GCC 12 can crash on the thread-local storage of a library that is loaded late.
__attribute__((weak, visibility("default"))) const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0:print_suppressions=0";
}
#endif

struct transfer {
    GList link; // in `courier.transfers`
    reef_mpi_request request;
};

struct reef_delivery {
    guint count;
    struct transfer pieces[];
};

static const struct reef_mpi_world alone = {.size = 1, .on_this_node = 1};

static struct {
    GMutex mutex; // for MPI, and all below
    GCond change;
    enum { CLOSED, STARTING, OPEN, CLOSING } state;
    const struct reef_mpi_module *mpi;
    struct reef_mpi_world world;
    struct reef_courier_failure on_failure;
    GThread *keeper;
    GQueue transfers;   // those under way
    int64_t unreceived; // messages sent, less those received
    char *failure;
} courier;

const struct reef_mpi_world *reef_courier_world(void)
{
    return courier.keeper ? &courier.world : &alone;
}

void reef_courier_pause(int64_t since_us)
{
    int64_t waited_us = g_get_monotonic_time() - since_us;
    if (waited_us < EAGER_US)
        sched_yield();
    else
        g_usleep((gulong)MIN(waited_us / 8, LONGEST_SLEEP_US));
}

static void enter(void)
{
    g_mutex_lock(&courier.mutex);
    while (courier.failure)
        g_cond_wait(&courier.change, &courier.mutex);
}

static void leave(void)
{
    g_mutex_unlock(&courier.mutex);
}

static void begin_transfer(struct transfer *transfer, reef_mpi_request request)
{
    *transfer = (struct transfer){{.data = transfer}, request};
    g_queue_push_tail_link(&courier.transfers, &transfer->link);
}

// A long message may move only bit by bit, while both ends are in MPI. A look that takes a while has moved
// some.
static void await_transfer(struct transfer *transfer)
{
    int64_t since_us = g_get_monotonic_time();
    for (;;) {
        enter();
        int64_t looked_us = g_get_monotonic_time();
        if (courier.mpi->is_done(&transfer->request))
            break;
        leave();
        if (g_get_monotonic_time() - looked_us >= BUSY_LOOK_US)
            since_us = g_get_monotonic_time();
        reef_courier_pause(since_us);
    }
    g_queue_unlink(&courier.transfers, &transfer->link);
    leave();
}

struct reef_delivery *reef_courier_send(uint32_t member, int tag, const GByteArray *parcel)
{
    size_t size = parcel ? parcel->len : 0;
    guint count = (guint)(size / PIECE_BYTES + 1);
    struct reef_delivery *delivery = g_malloc(sizeof *delivery + count * sizeof(struct transfer));
    delivery->count = count;
    enter();
    for (size_t i = 0, at = 0; i < count; i++, at += PIECE_BYTES) {
        struct reef_mpi_envelope envelope = {(int)member, tag, (int)MIN(size - at, PIECE_BYTES)};
        begin_transfer(&delivery->pieces[i], courier.mpi->send(envelope, size ? parcel->data + at : NULL));
    }
    courier.unreceived += count;
    leave();
    return delivery;
}

void reef_courier_await(struct reef_delivery *delivery)
{
    for (guint i = 0; i < delivery->count; i++)
        await_transfer(&delivery->pieces[i]);
    g_free(delivery);
}

bool reef_courier_has_delivered(struct reef_delivery *delivery)
{
    bool is_done = true;
    enter();
    for (guint i = 0; is_done && i < delivery->count; i++)
        is_done = courier.mpi->is_done(&delivery->pieces[i].request);
    leave();
    return is_done;
}

static reef_mpi_request receive_into(GByteArray *parcel, struct reef_mpi_envelope envelope)
{
    guint at = parcel->len;
    g_byte_array_set_size(parcel, at + (guint)envelope.size);
    courier.unreceived--;
    return courier.mpi->receive(envelope, envelope.size ? parcel->data + at : NULL);
}

GByteArray *reef_courier_receive(uint32_t member, int tag)
{
    GByteArray *parcel = g_byte_array_new();
    for (struct reef_mpi_envelope envelope = {(int)member, tag, PIECE_BYTES}; envelope.size == PIECE_BYTES;) {
        int64_t since_us = g_get_monotonic_time();
        for (enter(); !courier.mpi->peek(&envelope); enter()) {
            leave();
            reef_courier_pause(since_us);
        }
        struct transfer transfer;
        begin_transfer(&transfer, receive_into(parcel, envelope));
        leave();
        await_transfer(&transfer);
    }
    return parcel;
}

bool reef_courier_peek(int tag, uint32_t *member)
{
    struct reef_mpi_envelope envelope = {REEF_ANY_MEMBER, tag, 0};
    enter();
    bool has_come = courier.mpi->peek(&envelope);
    leave();
    *member = (uint32_t)envelope.member;
    return has_come;
}

void reef_courier_fail(const char *message)
{
    g_mutex_lock(&courier.mutex);
    if (!courier.failure)
        courier.failure = g_strdup(message);
    g_cond_broadcast(&courier.change);
    g_mutex_unlock(&courier.mutex);
}

// The rest is the keeper's, a thread that starts and finishes MPI, and watches for failures in between.

static void complete(reef_mpi_request request)
{
    for (int64_t since_us = g_get_monotonic_time(); !courier.mpi->is_done(&request);)
        reef_courier_pause(since_us);
}

// NULL if nothing has come.
static char *take_text(int tag)
{
    struct reef_mpi_envelope envelope = {REEF_ANY_MEMBER, tag, 0};
    if (!courier.mpi->peek(&envelope))
        return NULL;
    GByteArray *parcel = g_byte_array_new();
    complete(receive_into(parcel, envelope));
    return (char *)g_byte_array_free(g_byte_array_append(parcel, (const uint8_t *)"", 1), FALSE);
}

static void tell(int member, const char *text)
{
    courier.unreceived++;
    struct reef_mpi_envelope envelope = {member, REEF_TAG_FAILURE, (int)strlen(text)};
    begin_transfer(g_new(struct transfer, 1), courier.mpi->send(envelope, text));
}

// MPI may hang or complain if it is finished with messages under way.
static void drain(void)
{
    for (int64_t unreceived = 1; unreceived != 0;) {
        for (char *text; (text = take_text(REEF_ANY_TAG));)
            g_free(text);
        unreceived = courier.unreceived;
        complete(courier.mpi->sum(&unreceived));
    }
    for (const GList *each = courier.transfers.head; each; each = each->next)
        complete(((struct transfer *)each->data)->request);
}

// The launcher kills the rest once one has ended, so the chief speaks and tidies up before it tells them.
static void end_all(const char *message)
{
    bool is_chief = courier.world.member == REEF_CHIEF;
    courier.on_failure.abandon(is_chief ? message : NULL);
    for (int member = 0; is_chief && member < courier.world.size; member++)
        if (member != REEF_CHIEF)
            tell(member, "");
    drain();
    courier.mpi->finish();
    _exit(courier.on_failure.status);
}

static void watch(void)
{
    for (bool has_told = false; courier.state == OPEN;) {
        if (courier.failure && !has_told) {
            tell(REEF_CHIEF, courier.failure);
            has_told = true;
        }
        g_autofree char *message = take_text(REEF_TAG_FAILURE);
        if (message)
            end_all(message);
        g_cond_wait_until(&courier.change, &courier.mutex, g_get_monotonic_time() + WATCH_US);
    }
}

static void *keep(void *unused)
{
    g_mutex_lock(&courier.mutex);
    if (__lsan_disable)
        __lsan_disable();
    courier.state = courier.mpi->start(&courier.world) && courier.world.size > 1 ? OPEN : CLOSING;
    g_cond_broadcast(&courier.change);
    watch();
    // Now, and not at the exit, when MPI has dropped its pointers.
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    courier.mpi->finish();
    if (__lsan_enable)
        __lsan_enable();
    g_mutex_unlock(&courier.mutex);
    return unused;
}

bool reef_courier_open(const struct reef_mpi_module *module, struct reef_courier_failure failure)
{
    courier.mpi = module;
    courier.on_failure = failure;
    courier.state = STARTING;
    g_mutex_lock(&courier.mutex);
    courier.keeper = g_thread_new("courier", keep, NULL);
    while (courier.state == STARTING)
        g_cond_wait(&courier.change, &courier.mutex);
    bool is_open = courier.state == OPEN;
    g_mutex_unlock(&courier.mutex);
    if (!is_open)
        reef_courier_close();
    return is_open;
}

void reef_courier_close(void)
{
    enter();
    courier.state = CLOSING;
    g_cond_broadcast(&courier.change);
    leave();
    g_clear_pointer(&courier.keeper, g_thread_join);
}
