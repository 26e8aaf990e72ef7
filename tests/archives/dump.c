// Prints all that the C API says about a trace, as one JSON object.
#include <reeftrace/read.h>

#include <jansson.h>
#include <stdlib.h>

static json_t *number(int64_t value)
{
    return value == REEFTRACE_NONE ? json_null() : json_integer(value);
}

static json_t *describe_event(const reeftrace_events *events, reeftrace_event_kind kind)
{
    return json_pack(
        "{si so so ss? so so so so so so so ss?}", "kind", kind, "time",
        number(reeftrace_event_time_ns(events)), "location", number(reeftrace_event_location(events)), "name",
        reeftrace_event_name(events), "duration", number(reeftrace_event_duration_ns(events)), "calls",
        number(reeftrace_event_calls(events)), "peer", number(reeftrace_event_peer(events)), "tag",
        number(reeftrace_event_tag(events)), "bytes", number(reeftrace_event_bytes(events)), "value",
        number(reeftrace_event_value(events)), "blocks", number(reeftrace_event_number(events, "Grid x")),
        "from", reeftrace_event_text(events, "From memory"));
}

// The end is listed too. So is one location past the last.
static json_t *list_events(const reeftrace_trace *trace)
{
    json_t *list = json_array();
    reeftrace_events *events = reeftrace_events_open(trace, 0, reeftrace_locations(trace));
    reeftrace_event_kind kind;
    do {
        kind = reeftrace_next(events);
        json_array_append_new(list, describe_event(events, kind));
    } while (kind != REEFTRACE_EVENT_END);
    reeftrace_events_close(events);
    return list;
}

static json_t *list_locations(const reeftrace_trace *trace)
{
    json_t *list = json_array();
    for (int64_t i = 0; i <= reeftrace_locations(trace); i++) {
        reeftrace_events *events = reeftrace_events_open(trace, i, 1);
        json_array_append_new(list, json_pack("[i o s? b]", reeftrace_location_is(trace, i),
                                              number(reeftrace_location_rank(trace, i)),
                                              reeftrace_location_host(trace, i), events != NULL));
        reeftrace_events_close(events);
    }
    return list;
}

static json_t *describe_cell(const reeftrace_table *table, size_t row, const char *column)
{
    switch (reeftrace_cell_is(table, row, column)) {
    case REEFTRACE_CELL_INTEGER:
        return json_integer(reeftrace_cell_integer(table, row, column));
    case REEFTRACE_CELL_REAL:
        return json_real(reeftrace_cell_real(table, row, column));
    case REEFTRACE_CELL_TEXT:
        return json_string(reeftrace_cell_text(table, row, column));
    default:
        return json_null();
    }
}

static json_t *list_tables(const reeftrace_report *report)
{
    json_t *tables = json_object();
    const reeftrace_table *table;
    for (size_t i = 0; (table = reeftrace_table_at(report, i)); i++) {
        json_t *rows = json_array();
        for (size_t row = 0; row < reeftrace_table_rows(table); row++) {
            json_t *cells = json_object();
            const char *column;
            for (size_t j = 0; (column = reeftrace_column_name(table, j)); j++)
                json_object_set_new(cells, column, describe_cell(table, row, column));
            json_array_append_new(rows, cells);
        }
        json_object_set_new(tables, reeftrace_table_name(table), rows);
    }
    return tables;
}

static json_t *list_cells_that_are_not_there(const reeftrace_report *report)
{
    const reeftrace_table *run = reeftrace_table_named(report, "run");
    return json_pack("[o o o o s?]", describe_cell(run, 1, "ranks"), describe_cell(run, 0, "no such column"),
                     describe_cell(reeftrace_table_named(report, "no such table"), 0, "ranks"),
                     number(reeftrace_cell_integer(run, 0, "command")), reeftrace_cell_text(run, 0, "ranks"));
}

int main(int argc, char **argv)
{
    reeftrace_trace *trace = argc == 2 ? reeftrace_open(argv[1], NULL) : NULL;
    if (!trace)
        return EXIT_FAILURE;
    json_t *all = json_pack("{so so so so}", "ranks", number(reeftrace_ranks(trace)), "duration",
                            number(reeftrace_duration_ns(trace)), "locations", list_locations(trace),
                            "events", list_events(trace));
    reeftrace_report *report = reeftrace_analyze(trace, 2);
    reeftrace_close(trace);
    json_object_set_new(all, "tables", list_tables(report));
    json_object_set_new(all, "absent", list_cells_that_are_not_there(report));
    reeftrace_report_free(report);
    json_dumpf(all, stdout, 0);
    json_decref(all);
    return EXIT_SUCCESS;
}
