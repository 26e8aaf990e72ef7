#include "tracer/cpu/perf_counters.h"

#include "common/spelling.h"
#include "tracer/core/counters.h"
#include "tracer/core/loss.h"
#include "tracer/core/output.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_COUNTERS = 16, NAME_SIZE = 64 };

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define LOADS(cache, result) \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct event {
    const char *name;
    uint32_t type;
    uint64_t config;
} events[] = {
    {"cycles", HARDWARE(CPU_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", LOADS(L1D, ACCESS)},
    {"L1-dcache-load-misses", LOADS(L1D, MISS)},
    {"LLC-loads", LOADS(LL, ACCESS)},
    {"LLC-load-misses", LOADS(LL, MISS)},
    {"dTLB-loads", LOADS(DTLB, ACCESS)},
    {"dTLB-load-misses", LOADS(DTLB, MISS)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"page-faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
};

static struct counter {
    char name[NAME_SIZE];
    struct reef_series series;
    int descriptor;
    uint64_t id; // the kernel's, by which the descriptor is known to be still ours
    uint64_t value;
    struct reading {
        uint64_t count;
        uint64_t enabled_ns;
        uint64_t running_ns;
    } last;
} counters[MOST_COUNTERS];
static int counter_count;

// A raw event is an r and the processor's code for it, as in r01c2.
static bool find_event(const char *name, struct event *event)
{
    for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
        *event = events[i];
        if (strcasecmp(name, event->name) == 0)
            return true;
    }
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    *event = (struct event){name, PERF_TYPE_RAW, digits ? strtoull(name + 1, NULL, 16) : 0};
    return digits > 0 && digits <= 2 * sizeof event->config && name[1 + digits] == 0;
}

static bool is_software(const struct event *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static int open_event(const struct event *event, bool with_kernel)
{
    struct perf_event_attr wanted = {
        .size = sizeof wanted,
        .type = event->type,
        .config = event->config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = true,
        .exclude_kernel = !with_kernel,
        .exclude_hv = !with_kernel,
    };
    // Linux 5.13 can leave out child processes. The headers have no name for that bit before then.
    enum { INHERIT_THREAD_BIT = 35 };
    struct perf_event_attr threads_only = wanted;
    ((uint8_t *)&threads_only)[offsetof(struct perf_event_attr, read_format) + sizeof wanted.read_format +
                               INHERIT_THREAD_BIT / 8] |= 1 << INHERIT_THREAD_BIT % 8;
    long descriptor = syscall(SYS_perf_event_open, &threads_only, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0 && errno == EINVAL)
        descriptor = syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return descriptor < 0 ? -1 : reef_move_descriptor_high((int)descriptor);
}

static const char *reason_for(int error)
{
    if (error == EACCES || error == EPERM)
        return "the kernel forbids it; see /proc/sys/kernel/perf_event_paranoid, or the container's rules";
    if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP || error == EINVAL)
        return "this processor or virtual machine does not offer it";
    return error == ENOSYS ? "this kernel has no perf_event" : strerror(error);
}

// Valid until the next call.
static const char *reason_for_unknown(const char *name)
{
    static char reason[2 * NAME_SIZE];
    const char *known[sizeof events / sizeof *events + 1] = {0};
    for (size_t i = 0; i < sizeof events / sizeof *events; i++)
        known[i] = events[i].name;
    const char *meant = reef_closest_word(name, strlen(name), known);
    if (!meant)
        return "the name is unknown; try cycles, instructions, cache-misses, page-faults or a raw code like "
               "r01c2";
    snprintf(reason, sizeof reason, "the name is unknown; did you mean %s?", meant);
    return reason;
}

// Returns NULL, or why it cannot be counted.
static const char *add_counter(const char *name)
{
    struct event event;
    if (!find_event(name, &event))
        return reason_for_unknown(name);
    for (int i = 0; i < counter_count; i++)
        if (strcmp(counters[i].name, event.name) == 0)
            return NULL;
    if (counter_count == MOST_COUNTERS)
        return "16 counters are the most";
    int descriptor = open_event(&event, true);
    // These two happen only in the kernel, and would stay at zero without it.
    bool user_only = descriptor < 0 && (errno == EACCES || errno == EPERM) &&
                     !is_software(&event, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
                     !is_software(&event, PERF_COUNT_SW_CPU_MIGRATIONS);
    if (user_only)
        descriptor = open_event(&event, false);
    if (descriptor < 0)
        return reason_for(errno);

    struct counter *counter = &counters[counter_count++];
    *counter = (struct counter){
        .descriptor = descriptor,
        .series = {.name = counter->name,
                   .unit = is_software(&event, PERF_COUNT_SW_TASK_CLOCK) ? "ns" : "#",
                   .description = user_only ? "perf_event, outside the kernel" : "perf_event",
                   .mode = OTF2_METRIC_ACCUMULATED_START,
                   .device = REEF_NONE},
    };
    snprintf(counter->name, sizeof counter->name, "%s", event.name);
    ioctl(descriptor, PERF_EVENT_IOC_ID, &counter->id);
    return NULL;
}

void reef_perf_counters_open(const char *names)
{
    for (const char *rest = names; rest && *(rest += strspn(rest, ", "));) {
        char name[NAME_SIZE];
        size_t length = strcspn(rest, ", ");
        snprintf(name, sizeof name, "%.*s", (int)length, rest);
        rest += length;
        const char *reason = add_counter(name);
        if (!reason)
            continue;
        char text[256];
        snprintf(text, sizeof text, "--counters: %s is not counted: %s", name, reason);
        reef_note_unseen("counter_unavailable", text);
        reef_say("%s", text);
    }
}

static bool is_ours(const struct counter *counter)
{
    uint64_t id = 0;
    return counter->descriptor >= 0 && ioctl(counter->descriptor, PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counter->id;
}

// Where counters take turns on the hardware, each interval is scaled up to its full length.
static void advance(struct counter *counter, struct reading now)
{
    uint64_t counted = now.count - counter->last.count;
    uint64_t enabled_ns = now.enabled_ns - counter->last.enabled_ns;
    uint64_t running_ns = now.running_ns - counter->last.running_ns;
    if (now.count < counter->last.count || now.running_ns <= counter->last.running_ns)
        return;
    counter->value += running_ns < enabled_ns
                          ? (uint64_t)((double)counted * (double)enabled_ns / (double)running_ns)
                          : counted;
    counter->last = now;
}

void reef_perf_counters_read(uint64_t ticks)
{
    for (struct counter *counter = counters; counter < counters + counter_count; counter++) {
        struct reading now;
        if (!is_ours(counter)) {
            reef_count_loss(REEF_LOSS_COUNTER_CLOSED, counter->descriptor >= 0);
            counter->descriptor = -1;
        } else if (read(counter->descriptor, &now, sizeof now) == sizeof now) {
            advance(counter, now);
            reef_series_add(&counter->series, ticks, counter->value, NULL, 0);
        }
    }
}

void reef_perf_counters_close(void)
{
    for (; counter_count > 0; counter_count--)
        if (is_ours(&counters[counter_count - 1]))
            close(counters[counter_count - 1].descriptor);
}
