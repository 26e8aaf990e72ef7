// Reads a trace through reeftrace's C API: each thread's longest MPI call from the events, and the heaviest
// routes of messages from the analysis.
//
//     cc longest_call.c $(pkg-config --cflags --libs reeftrace) -o longest-call
#include <reeftrace/read.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_longest_call(const reeftrace_trace *trace, int64_t location)
{
    const char *longest = NULL;
    int64_t longest_ns = -1;
    reeftrace_events *events = reeftrace_events_open(trace, location, 1);
    for (reeftrace_event_kind kind; (kind = reeftrace_next(events)) != REEFTRACE_EVENT_END;) {
        if (kind == REEFTRACE_EVENT_LEAVE && strncmp(reeftrace_event_name(events), "MPI_", 4) == 0 &&
            reeftrace_event_duration_ns(events) > longest_ns) {
            longest = reeftrace_event_name(events);
            longest_ns = reeftrace_event_duration_ns(events);
        }
    }
    reeftrace_events_close(events);
    if (longest)
        printf("rank %" PRId64 ": %s took %" PRId64 " ns\n", reeftrace_location_rank(trace, location),
               longest, longest_ns);
}

static void print_heaviest_routes(const reeftrace_trace *trace)
{
    enum { ROUTES = 3, THREADS = 4 };
    reeftrace_report *report = reeftrace_analyze(trace, THREADS);
    const reeftrace_table *messages = reeftrace_table_named(report, "messages");
    for (size_t row = 0; row < ROUTES && row < reeftrace_table_rows(messages); row++)
        printf("%" PRId64 " to %" PRId64 ": %" PRId64 " bytes\n",
               reeftrace_cell_integer(messages, row, "from"), reeftrace_cell_integer(messages, row, "to"),
               reeftrace_cell_integer(messages, row, "bytes"));
    reeftrace_report_free(report);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s TRACE\n", argv[0]);
        return 2;
    }
    char *error;
    reeftrace_trace *trace = reeftrace_open(argv[1], &error);
    if (!trace) {
        fprintf(stderr, "%s\n", error);
        free(error);
        return 2;
    }
    for (int64_t location = 0; location < reeftrace_locations(trace); location++)
        if (reeftrace_location_is(trace, location) == REEFTRACE_LOCATION_THREAD)
            print_longest_call(trace, location);
    print_heaviest_routes(trace);
    int status = reeftrace_failure(trace) ? 2 : 0;
    if (status != 0)
        fprintf(stderr, "%s\n", reeftrace_failure(trace));
    reeftrace_close(trace);
    return status;
}
