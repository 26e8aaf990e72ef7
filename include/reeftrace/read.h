/* Reads a trace's events, and the tables of `reeftrace analyze`. Link with
 * `pkg-config --cflags --libs reeftrace`.
 *
 * A trace is anything that `reeftrace analyze` takes: one of its own, or an OTF2 archive, plain or packed.
 * Times are nanoseconds from the trace's start, and ranks are those of MPI_COMM_WORLD.
 *
 * Threads may share a trace and a report; a reader of events belongs to one at a time. Texts last as long as
 * the trace or the report that they came from. Later versions only add functions and values of enumerations.
 */
#ifndef REEFTRACE_READ_H
#define REEFTRACE_READ_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stands for a number that is missing or does not apply. A text that does is NULL. */
#define REEFTRACE_NONE (-1)

/* The trace */

typedef struct reeftrace_trace reeftrace_trace;

/* NULL if it cannot be read. Then `*error`, unless `error` is NULL, names the file and the cause; free() it.
 */
reeftrace_trace *reeftrace_open(const char *path, char **error);

/* Close its readers of events first. Like all that close or free, it takes NULL. */
void reeftrace_close(reeftrace_trace *trace);

/* NULL unless the system has failed a read since the trace was opened; then it names the file and the cause.
 * From then on, all its readers of events are at their end and it gives no report. Open it anew to try again.
 */
const char *reeftrace_failure(const reeftrace_trace *trace);

int64_t reeftrace_ranks(const reeftrace_trace *trace);
int64_t reeftrace_duration_ns(const reeftrace_trace *trace);

/* Locations count from 0, rank by rank. Each rank's main thread comes first. */
typedef enum {
    REEFTRACE_LOCATION_OTHER = 0, /* counters, page faults, ranges without a thread, or no location at all */
    REEFTRACE_LOCATION_THREAD = 1,
    REEFTRACE_LOCATION_GPU_STREAM = 2
} reeftrace_location_kind;

int64_t reeftrace_locations(const reeftrace_trace *trace);
reeftrace_location_kind reeftrace_location_is(const reeftrace_trace *trace, int64_t location);
int64_t reeftrace_location_rank(const reeftrace_trace *trace,
                                int64_t location); /* none for a helper process */
const char *reeftrace_location_host(const reeftrace_trace *trace, int64_t location);

/* Events
 *
 * They come in the order of time. Regions nest and are always left, also in the trace of a killed job.
 */

typedef struct reeftrace_events reeftrace_events;

typedef enum {
    REEFTRACE_EVENT_END = 0,   /* there are no more, or see reeftrace_failure */
    REEFTRACE_EVENT_OTHER = 1, /* later versions may give some of these a kind of their own */
    REEFTRACE_EVENT_ENTER = 2, /* of a call, a marked region or a kernel */
    REEFTRACE_EVENT_LEAVE = 3,
    REEFTRACE_EVENT_SEND = 4,       /* a message sets out */
    REEFTRACE_EVENT_RECEIVE = 5,    /* a message has arrived */
    REEFTRACE_EVENT_COLLECTIVE = 6, /* this rank's part in one of MPI's is done */
    REEFTRACE_EVENT_COPY = 7,       /* a copy or migration to, from or within a GPU begins */
    REEFTRACE_EVENT_COUNTER = 8     /* a counter has a new value */
} reeftrace_event_kind;

/* Reads `count` locations from `first` on. NULL if the trace does not have them all. */
reeftrace_events *reeftrace_events_open(const reeftrace_trace *trace, int64_t first, int64_t count);
void reeftrace_events_close(reeftrace_events *events);

/* Moves on to the next event. The functions below describe that one. */
reeftrace_event_kind reeftrace_next(reeftrace_events *events);

int64_t reeftrace_event_time_ns(const reeftrace_events *events);
int64_t reeftrace_event_location(const reeftrace_events *events);

/* The region that is entered or left, the counter, or else the innermost region that is open. */
const char *reeftrace_event_name(const reeftrace_events *events);

/* Of a Leave: the time in the region, and the calls that it stands for. Polls in a row are one region. */
int64_t reeftrace_event_duration_ns(const reeftrace_events *events);
int64_t reeftrace_event_calls(const reeftrace_events *events);

/* Of a message: the rank at its other end, and its tag. The peer of a collective is its root. */
int64_t reeftrace_event_peer(const reeftrace_events *events);
int64_t reeftrace_event_tag(const reeftrace_events *events);

/* Of a message or a copy; of a collective, those that this rank sent. */
int64_t reeftrace_event_bytes(const reeftrace_events *events);

/* Of a counter. */
int64_t reeftrace_event_value(const reeftrace_events *events);

/* An attribute, by the name that it has in an export: "Correlation id", "Grid x", "From memory" and so on. */
int64_t reeftrace_event_number(const reeftrace_events *events, const char *attribute);
const char *reeftrace_event_text(const reeftrace_events *events, const char *attribute);

/* Tables
 *
 * Names, columns and rows are those of `reeftrace analyze --format json`. "run" is a table of one row, and
 * "losses" says what the trace lacks.
 */

typedef struct reeftrace_report reeftrace_report;
typedef struct reeftrace_table reeftrace_table;

/* Reads the whole trace, on that many threads. The report may outlive the trace.
 * NULL after a failure, which the functions below take for a report without tables.
 */
reeftrace_report *reeftrace_analyze(const reeftrace_trace *trace, int threads);
void reeftrace_report_free(reeftrace_report *report);

/* NULL past the last, or if there is none of that name. The functions below take that for an empty table. */
const reeftrace_table *reeftrace_table_at(const reeftrace_report *report, size_t index);
const reeftrace_table *reeftrace_table_named(const reeftrace_report *report, const char *name);

const char *reeftrace_table_name(const reeftrace_table *table);
size_t reeftrace_table_rows(const reeftrace_table *table);
const char *reeftrace_column_name(const reeftrace_table *table, size_t index); /* NULL past the last */

typedef enum {
    REEFTRACE_CELL_NONE = 0,    /* null, or no such row or column */
    REEFTRACE_CELL_INTEGER = 1, /* true is 1 */
    REEFTRACE_CELL_REAL = 2,
    REEFTRACE_CELL_TEXT = 3
} reeftrace_cell_kind;

/* For a cell of another kind, the last three give REEFTRACE_NONE, NaN and NULL. An integer is also a real. */
reeftrace_cell_kind reeftrace_cell_is(const reeftrace_table *table, size_t row, const char *column);
int64_t reeftrace_cell_integer(const reeftrace_table *table, size_t row, const char *column);
double reeftrace_cell_real(const reeftrace_table *table, size_t row, const char *column);
const char *reeftrace_cell_text(const reeftrace_table *table, size_t row, const char *column);

#ifdef __cplusplus
}
#endif

#endif
