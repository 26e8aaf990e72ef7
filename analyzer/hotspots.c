#include "analyzer/hotspots.h"

#include "analyzer/call_tree.h"
#include "archive/plain/plain.h"
#include "archive/recent.h"
#include "symbols/loops.h"

// Of a function, a line or a loop.
struct tally {
    struct reef_source_line where;
    uint64_t offset; // tells apart loops that have no line
    uint64_t self_ns;
    uint64_t total_ns;
    uint64_t samples;
    uint64_t last_stack; // so that recursion counts once
    struct reef_spread spread;
    uint32_t process; // the one that `process_ns` is for
    uint64_t process_ns;
};

// The tallies that one place counts for. The first few also get the self time of a stack that ends there.
struct counted_place {
    struct reef_key key;
    GPtrArray *tallies;
    guint innermost;
};

struct hotspots {
    const struct reef_trace *trace;
    struct reef_loops *loop_finder;
    struct reef_call_tree *tree;
    GHashTable *functions;
    GHashTable *lines;
    GHashTable *loops;
    GHashTable *places;
    struct reef_recent recent_places;
    uint64_t stacks;
    uint64_t all_ns;
};

static guint hash_tally(const void *data)
{
    const struct tally *tally = data;
    return g_direct_hash(tally->where.function) + 31 * tally->where.line + (guint)tally->offset;
}

static gboolean is_same_tally(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    return a->where.function == b->where.function && a->where.file == b->where.file &&
           a->where.line == b->where.line && a->offset == b->offset;
}

static GHashTable *new_tallies(void)
{
    return g_hash_table_new_full(hash_tally, is_same_tally, g_free, NULL);
}

static struct tally *find_tally(GHashTable *tallies, struct reef_source_line where, uint64_t offset)
{
    struct tally wanted = {.where = where, .offset = offset};
    struct tally *tally = g_hash_table_lookup(tallies, &wanted);
    if (!tally) {
        tally = g_new(struct tally, 1);
        *tally = wanted;
        g_hash_table_add(tallies, tally);
    }
    return tally;
}

static void close_process(struct tally *tally, const struct reef_trace *trace)
{
    if (tally->process_ns > 0)
        reef_spread_add(&tally->spread, trace, tally->process, tally->process_ns);
    tally->process_ns = 0;
}

static void count(const struct hotspots *state, struct tally *tally, const struct reef_named_stack *stack,
                  bool is_innermost)
{
    if (tally->last_stack != state->stacks)
        tally->total_ns += stack->weight_ns;
    tally->last_stack = state->stacks;
    if (!is_innermost)
        return;
    if (tally->process != stack->process)
        close_process(tally, state->trace);
    tally->process = stack->process;
    tally->process_ns += stack->weight_ns;
    tally->self_ns += stack->weight_ns;
    tally->samples += stack->samples;
}

static void add_tally(struct counted_place *counted, struct tally *tally, bool is_innermost)
{
    g_ptr_array_insert(counted->tallies, is_innermost ? (int)counted->innermost++ : -1, tally);
}

static void list_tallies(struct hotspots *state, const struct reef_place *place,
                         struct counted_place *counted)
{
    counted->tallies = g_ptr_array_new();
    for (const struct reef_source_line *line = place->lines; line <= reef_line_of(place); line++) {
        const struct reef_function *function = line->function;
        struct reef_source_line declared = {function, function->file, function->line, 0};
        add_tally(counted, find_tally(state->functions, declared, 0), line == reef_line_of(place));
        if (line->line > 0)
            add_tally(counted, find_tally(state->lines, *line, 0), line == reef_line_of(place));
    }
    const struct reef_loop *innermost = reef_loop_around(state->loop_finder, place);
    for (const struct reef_loop *loop = innermost; loop; loop = loop->outer) {
        const struct reef_source_line *line = reef_line_of(loop->test);
        add_tally(counted, find_tally(state->loops, *line, line->line ? 0 : loop->test->offset),
                  loop == innermost);
    }
}

static void free_counted_place(void *counted)
{
    g_ptr_array_unref(((struct counted_place *)counted)->tallies);
    g_free(counted);
}

static void count_place(struct hotspots *state, const struct reef_place *place,
                        const struct reef_named_stack *stack, bool is_last)
{
    struct counted_place *counted = reef_recent_ensure(
        &state->recent_places, state->places, REEF_KEY(REEF_WIDE((uintptr_t)place)), sizeof *counted);
    if (!counted->tallies)
        list_tallies(state, place, counted);
    for (guint i = 0; i < counted->tallies->len; i++)
        count(state, counted->tallies->pdata[i], stack, is_last && i < counted->innermost);
}

static void add_stack(void *data, const struct reef_named_stack *stack)
{
    struct hotspots *state = data;
    state->stacks++;
    state->all_ns += stack->weight_ns;
    reef_call_tree_add(state->tree, stack);
    for (uint32_t level = 0; level < stack->depth; level++)
        count_place(state, stack->places[level], stack, level + 1 == stack->depth);
}

// The three tables have the same columns, but only loops have the last.
static void report_tallies(const struct hotspots *state, GHashTable *tallies, const char *name,
                           struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"function", REEF_COLUMN_NAME, "function"},  {"module", REEF_COLUMN_WORD, "module"},
        {"file", REEF_COLUMN_SENTENCE, "file"},      {"line", REEF_COLUMN_NUMBER, "line"},
        {"self_ns", REEF_COLUMN_TIME, "self"},       {"share", REEF_COLUMN_SHARE, "share"},
        {"total_ns", REEF_COLUMN_TIME, "total"},     {"samples", REEF_COLUMN_COUNT, "samples"},
        REEF_SPREAD_COLUMNS("ns", REEF_COLUMN_TIME), {"offset", REEF_COLUMN_ADDRESS, "offset"},
    };
    // An export keeps how long each stack lasted, but not how often it was sampled.
    bool has_counts = !state->trace->plain || !state->trace->plain->is_ours;
    size_t column_count = G_N_ELEMENTS(columns) - (tallies != state->loops);
    struct reef_table *table = reef_report_add(report, name, columns, column_count);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tallies);
    for (struct tally *tally; g_hash_table_iter_next(&each, (void **)&tally, NULL);) {
        const struct reef_source_line *where = &tally->where;
        close_process(tally, state->trace);
        reef_spread_finish(&tally->spread, state->trace);
        const union reef_cell cells[] = {REEF_T(where->function->name),
                                         REEF_T(where->function->module),
                                         REEF_T(where->file),
                                         REEF_N(where->line ? where->line : REEF_NULL),
                                         REEF_N(tally->self_ns),
                                         reef_ratio_cell(tally->self_ns, state->all_ns),
                                         REEF_N(tally->total_ns),
                                         REEF_N(has_counts ? tally->samples : REEF_NULL),
                                         REEF_SPREAD_CELLS(tally->spread),
                                         REEF_N(tally->offset ? tally->offset : REEF_NULL)};
        reef_table_add(table, cells, column_count);
    }
    reef_table_sort(table, "self_ns");
}

void reef_report_hotspots(struct reef_findings *findings, unsigned threads, bool are_wanted)
{
    struct hotspots state = {
        .trace = findings->trace,
        .loop_finder = reef_loops_new(findings->names),
        .tree = reef_call_tree_new(),
        .functions = new_tallies(),
        .lines = new_tallies(),
        .loops = new_tallies(),
        .places = reef_keyed_new(free_counted_place),
    };
    const struct reef_view *view = reef_view_of(findings->trace);
    if (are_wanted)
        reef_for_each_stack_in(view, findings->trace, findings->names, threads, findings->damage, add_stack,
                               &state);
    else
        reef_check_samples_in(view, findings->trace, threads, findings->damage);
    report_tallies(&state, state.loops, "hot_loops", findings->report);
    report_tallies(&state, state.lines, "hot_lines", findings->report);
    report_tallies(&state, state.functions, "hotspots", findings->report);
    reef_report_call_tree(state.tree, findings->report);
    g_hash_table_unref(state.places);
    g_hash_table_unref(state.loops);
    g_hash_table_unref(state.lines);
    g_hash_table_unref(state.functions);
    reef_call_tree_free(state.tree);
    reef_loops_free(state.loop_finder);
}
