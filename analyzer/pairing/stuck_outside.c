#include "analyzer/pairing/stuck_outside.h"

#include "archive/keyed.h"

// Innermost first.
struct stack {
    uint32_t depth;
    const struct reef_place *places[REEF_DEEPEST_STACK];
};

static void keep_sample(void *last, const struct reef_sample *sample)
{
    *(struct reef_sample *)last = *sample;
}

// The kernel does not tell where a running thread is, but its latest sample does.
static void find_busy_stack(const struct reef_trace *trace, struct reef_names *names, uint32_t location,
                            struct stack *stack)
{
    struct reef_sample last = {0};
    struct reef_damage counted_elsewhere = {0};
    struct reef_reading *reading = reef_reading_new(trace);
    reef_read_samples(reading, location, &counted_elsewhere, keep_sample, &last);
    reef_reading_free(reading);
    if (last.time_ns < reef_sampled_thread_at(trace, location)->still_since_ns)
        return;
    while (last.depth > 0)
        stack->places[stack->depth++] = reef_name_code(names, last.frames[--last.depth]);
}

static void find_blocked_stack(const struct reef_trace *trace, struct reef_names *names, uint32_t location,
                               struct stack *stack)
{
    const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, location);
    for (; stack->depth < thread->blocked_stack->len; stack->depth++)
        stack->places[stack->depth] =
            reef_name_address(names, reef_location_at(trace, location)->process,
                              g_array_index(thread->blocked_stack, uint64_t, stack->depth), thread->noted_ns);
}

// The innermost frame in the user's own code, or the depth if there is none.
static uint32_t users_frame(const struct stack *stack)
{
    uint32_t frame = 0;
    while (frame < stack->depth && !stack->places[frame]->is_users)
        frame++;
    return frame;
}

// What the compiler has inlined from the system's headers, such as std::mutex::lock, is not the user's.
static void append_place(GString *text, const struct reef_place *place)
{
    const struct reef_source_line *line = reef_line_of(place);
    while (line > place->lines && g_str_has_prefix(line->file, "/usr/include/"))
        line--;
    g_string_append(text, line->function->name);
    if (line->line > 0)
        g_string_append_printf(text, " (%s:%u)", line->file, line->line);
}

// Fills in the text, and returns the call that has not returned.
static const char *describe(const struct stack *stack, bool is_busy, GString *text)
{
    uint32_t frame = users_frame(stack);
    bool is_in_library = frame > 0 && frame < stack->depth;
    const char *call = is_in_library ? stack->places[frame - 1]->lines[0].function->name
                                     : reef_line_of(stack->places[0])->function->name;
    if (g_str_has_prefix(call, "MPI_"))
        g_string_assign(text, "not recorded");
    else
        g_string_assign(text, is_busy ? "busy outside MPI" : "blocked outside MPI");
    if (frame < stack->depth) {
        g_string_append(text, is_in_library ? ", called from " : ", at ");
        append_place(text, stack->places[frame]);
    }
    return call;
}

static void add_row(const struct reef_trace *trace, struct reef_names *names, uint32_t location,
                    struct reef_table *stuck)
{
    const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, location);
    const struct reef_process *process = reef_process_at(trace, reef_location_at(trace, location)->process);
    bool is_busy = thread->standstill == REEF_STANDSTILL_BUSY;
    struct stack stack = {0};
    (is_busy ? find_busy_stack : find_blocked_stack)(trace, names, location, &stack);
    // Libraries keep threads that wait for work all their lives.
    if (stack.depth == 0 || (location != process->first_location && users_frame(&stack) == stack.depth))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    const char *call = describe(&stack, is_busy, text);
    uint64_t since_ns = MIN(thread->still_since_ns, process->end_ns);
    REEF_ADD_ROW(stuck, REEF_N(process->rank), REEF_T(call), REEF_N(REEF_NULL), REEF_N(since_ns),
                 REEF_N(REEF_NULL), REEF_N(process->end_ns - since_ns), REEF_N(false),
                 REEF_T(reef_node_at(trace, process->node)->host), REEF_T(text->str), REEF_T(""));
}

void reef_add_stuck_outside(const struct reef_trace *trace, struct reef_names *names, const bool *has_row,
                            struct reef_table *stuck)
{
    struct reef_share own = reef_own_processes(trace);
    for (uint32_t i = 0; i < trace->locations->len; i++) {
        const struct reef_location *location = reef_location_at(trace, i);
        const struct reef_process *process = reef_process_at(trace, location->process);
        if (location->process < own.first || location->process >= own.end)
            continue;
        const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, i);
        bool was_stopped = process->ending >= REEF_ENDED_BY_SIGNAL && process->ending != REEF_ENDED_BY_EXEC;
        if (thread && thread->standstill != REEF_STANDSTILL_OVER && !has_row[i] && !location->has_ended &&
            was_stopped && process->rank != REEF_NONE)
            add_row(trace, names, i, stuck);
    }
}
