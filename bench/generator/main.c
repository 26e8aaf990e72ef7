// Writes the trace of the made-up job of job.h, and prints what it planted in the nodes' clocks.
#include "job.h"

#include "common/quantity.h"
#include "tests/codec/trace_writer.h"

#include <glib.h>
#include <inttypes.h>

enum { LEAST_COMPUTE_NS = 10000 };

static bool refuse(const char *what, const char *reason)
{
    fprintf(stderr, "generate: %s: %s\n", what, reason);
    return false;
}

static bool read_time(const char *text, uint64_t *nanoseconds)
{
    const char *reason = text ? reef_parse_time(text, nanoseconds) : NULL;
    return !reason || refuse(text, reason);
}

static bool read_options(struct job *job, int *argc, char ***argv)
{
    int ranks = 64, per_node = 8, steps = 100, seed = 1, slow_node = -1, slow_rank = -1;
    double jitter = 3, imbalance = 2, slowdown = 30, drift = 0, wander = 0;
    gboolean has_gpus = FALSE, lacks_collectives = FALSE, lacks_messages = FALSE;
    g_autofree char *compute = NULL, *offset = NULL, *leap = NULL;
    const GOptionEntry options[] = {
        {"ranks", 0, 0, G_OPTION_ARG_INT, &ranks, "Ranks (64)", "N"},
        {"per-node", 0, 0, G_OPTION_ARG_INT, &per_node, "Ranks on a node (8)", "N"},
        {"steps", 0, 0, G_OPTION_ARG_INT, &steps, "Steps, of about 57 events a rank (100)", "N"},
        {"compute", 0, 0, G_OPTION_ARG_STRING, &compute, "The least computing in a step (1ms)", "TIME"},
        {"gpu", 0, 0, G_OPTION_ARG_NONE, &has_gpus, "Compute on a GPU for each rank", NULL},
        {"no-collectives", 0, 0, G_OPTION_ARG_NONE, &lacks_collectives, "Idle in their place", NULL},
        {"no-messages", 0, 0, G_OPTION_ARG_NONE, &lacks_messages, "Exchange no halo", NULL},
        {"jitter", 0, 0, G_OPTION_ARG_DOUBLE, &jitter, "Steps compute up to this much longer (3)", "PERCENT"},
        {"imbalance", 0, 0, G_OPTION_ARG_DOUBLE, &imbalance, "Ranks do (2)", "PERCENT"},
        {"slow-node", 0, 0, G_OPTION_ARG_INT, &slow_node, "Slow down this node", "N"},
        {"slow-rank", 0, 0, G_OPTION_ARG_INT, &slow_rank, "Slow down this rank", "N"},
        {"slowdown", 0, 0, G_OPTION_ARG_DOUBLE, &slowdown, "By this much (30)", "PERCENT"},
        {"offset", 0, 0, G_OPTION_ARG_STRING, &offset, "Clocks are off by up to this much", "TIME"},
        {"drift", 0, 0, G_OPTION_ARG_DOUBLE, &drift, "Clocks drift by up to this much", "PPM"},
        {"wander", 0, 0, G_OPTION_ARG_DOUBLE, &wander, "Their drifts swing by up to this much", "PPM"},
        {"leap", 0, 0, G_OPTION_ARG_STRING, &leap, "Step every other real-time clock in mid-run", "TIME"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &seed, "Of all that is random (1)", "N"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FOLDER");
    g_option_context_set_summary(context, "Writes the trace of a made-up halo exchange.");
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error) || *argc != 2)
        return refuse(error ? error->message : "which folder?", "see --help");
    if (ranks < 1 || per_node < 1 || steps < 1 || MIN(jitter, MIN(imbalance, slowdown)) < 0)
        return refuse("bad option", "counts start at 1, and percentages at 0");
    if (ABS(drift) + ABS(wander) > 1e5)
        return refuse("--drift and --wander", "at most 100000 together");
    *job = (struct job){.ranks = (uint32_t)ranks,
                        .per_node = (uint32_t)per_node,
                        .steps = (uint64_t)steps,
                        .compute_ns = 1000000,
                        .seed = (uint64_t)seed,
                        .jitter = jitter / 100,
                        .imbalance = imbalance / 100,
                        .slow_node = (uint32_t)slow_node,
                        .slow_rank = (uint32_t)slow_rank,
                        .slowdown = slowdown / 100,
                        .has_gpus = has_gpus,
                        .has_collectives = !lacks_collectives,
                        .has_messages = !lacks_messages,
                        .drift = drift / 1e6,
                        .wander = wander / 1e6};
    return read_time(compute, &job->compute_ns) && read_time(offset, &job->offset_ns) &&
           read_time(leap, &job->leap_ns) &&
           (job->compute_ns >= LEAST_COMPUTE_NS || refuse("--compute", "at least 10us"));
}

static void print_clocks(const struct job *job)
{
    puts("host,offset_ns,drift_ppm");
    for (uint32_t node = 0; node <= node_of(job, job->ranks - 1); node++) {
        struct node_clock clock = clock_of_node(job, node);
        printf("node%u,%" PRId64 ",%.6f\n", node, clock.offset_ns, clock.drift * 1e6);
    }
}

int main(int argc, char **argv)
{
    struct job job;
    if (!read_options(&job, &argc, &argv) ||
        (g_file_test(argv[1], G_FILE_TEST_EXISTS) && !refuse(argv[1], "exists already")))
        return 2;
    plan_job(&job);
    write_anchor(argv[1]);
    for (uint32_t first = 0; first < job.ranks; first += job.extent[0])
        write_row(&job, argv[1], first);
    if (job.offset_ns > 0 || job.drift != 0)
        print_clocks(&job);
    g_free(job.last_arrival_ns);
    return 0;
}
