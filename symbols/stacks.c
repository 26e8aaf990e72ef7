#include "symbols/stacks.h"

#include "archive/parallel.h"
#include "archive/relay.h"

// A node of a process's tree of stacks.
struct frame {
    const struct frame *caller;
    struct reef_code_address code;
    uint32_t depth;
    uint32_t index;     // in its tree
    uint64_t weight_ns; // of the samples that end here
    uint64_t samples;
    const struct reef_place *place;
};

struct tree {
    const struct reef_view *view;
    GHashTable *known;
    GPtrArray *frames; // callers before their callees
    struct frame *path[REEF_DEEPEST_STACK];
};

struct walk {
    const struct reef_trace *trace;
    const struct reef_view *view;
    struct reef_names *names;
    struct reef_damage *damage;
    reef_stack_visitor *visit;
    void *context;
    struct tree *received;
};

static const char *identity_of(const struct frame *frame)
{
    return frame->code.module ? frame->code.module->identity : NULL;
}

static guint hash_frame(const void *data)
{
    const struct frame *frame = data;
    return (guint)(((uintptr_t)frame->caller * 31 + frame->code.offset) * 0x9e3779b97f4a7c15ULL >> 32);
}

static gboolean is_same_frame(const void *left, const void *right)
{
    const struct frame *a = left;
    const struct frame *b = right;
    return a->caller == b->caller && a->code.offset == b->code.offset && identity_of(a) == identity_of(b);
}

static void *new_tree(void *context)
{
    struct tree *tree = g_new(struct tree, 1);
    tree->view = ((const struct walk *)context)->view;
    tree->known = g_hash_table_new(hash_frame, is_same_frame);
    tree->frames = g_ptr_array_new_with_free_func(g_free);
    return tree;
}

static void free_tree(void *context, void *data)
{
    (void)context;
    struct tree *tree = data;
    g_hash_table_unref(tree->known);
    g_ptr_array_unref(tree->frames);
    g_free(tree);
}

static void add_sample(void *data, const struct reef_sample *sample)
{
    struct tree *tree = data;
    for (uint32_t level = sample->kept; level < sample->depth; level++) {
        struct frame wanted = {.caller = level > 0 ? tree->path[level - 1] : NULL,
                               .code = sample->frames[level],
                               .depth = level + 1};
        struct frame *frame = g_hash_table_lookup(tree->known, &wanted);
        if (!frame) {
            frame = g_new(struct frame, 1);
            *frame = wanted;
            frame->index = tree->frames->len;
            g_hash_table_add(tree->known, frame);
            g_ptr_array_add(tree->frames, frame);
        }
        tree->path[level] = frame;
    }
    if (!reef_view_has_time(tree->view, sample->time_ns))
        return;
    tree->path[sample->depth - 1]->weight_ns += sample->weight_ns;
    tree->path[sample->depth - 1]->samples++;
}

static void read_process(const struct walk *walk, struct reef_reading *reading, uint32_t index,
                         void (*see)(void *, const struct reef_sample *), void *context)
{
    const struct reef_process *process = reef_process_at(walk->trace, index);
    for (uint32_t i = 0; i < process->location_count && reef_view_has_rank(walk->view, process->rank); i++)
        reef_read_samples(reading, process->first_location + i, &walk->damage[index], see, context);
}

static void visit_rest(const struct walk *walk, uint32_t index, uint64_t sampled_ns)
{
    const struct reef_process *process = reef_process_at(walk->trace, index);
    uint64_t cpu_ns = process->status.cpu_ns - MIN(process->status.cpu_ns, process->sampling.excluded_ns);
    if (process->sampling.rate > 0 && cpu_ns > sampled_ns)
        walk->visit(
            walk->context,
            &(struct reef_named_stack){
                index, cpu_ns - sampled_ns, 0, 1, {reef_name_stand_in(walk->names, REEF_NOT_SAMPLED)}});
}

static void visit_process(void *context, void *data, uint32_t index)
{
    const struct walk *walk = context;
    struct tree *tree = data;
    struct reef_named_stack stack = {.process = index};
    uint64_t sampled_ns = 0;
    for (guint i = 0; i < tree->frames->len; i++) {
        struct frame *last = tree->frames->pdata[i];
        last->place = reef_name_frame(walk->names, last->code, false);
        if (last->samples == 0)
            continue;
        stack.weight_ns = last->weight_ns;
        stack.samples = last->samples;
        stack.depth = last->depth;
        stack.places[last->depth - 1] = reef_name_frame(walk->names, last->code, true);
        for (const struct frame *frame = last->caller; frame; frame = frame->caller)
            stack.places[frame->depth - 1] = frame->place;
        walk->visit(walk->context, &stack);
        sampled_ns += last->weight_ns;
    }
    // When the rest was spent is not known.
    if (!reef_view_has_window(walk->view) && reef_view_has_process(walk->view, walk->trace, index))
        visit_rest(walk, index, sampled_ns);
    g_hash_table_remove_all(tree->known);
    g_ptr_array_set_size(tree->frames, 0);
}

static bool put_tree(void *walk, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                     GError **error)
{
    (void)error;
    struct tree *tree = new_tree(walk);
    read_process(walk, reading, index, add_sample, tree);
    for (guint i = 0; i < tree->frames->len; i++) {
        const struct frame *frame = tree->frames->pdata[i];
        const uint64_t numbers[] = {frame->caller ? frame->caller->index + 1 : 0,
                                    reef_module_number(frame->code), frame->code.offset, frame->weight_ns,
                                    frame->samples};
        for (size_t k = 0; k < G_N_ELEMENTS(numbers); k++)
            reef_put_number(parcel, numbers[k]);
    }
    free_tree(walk, tree);
    return true;
}

static bool take_tree(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    (void)error;
    struct walk *walk = context;
    GPtrArray *frames = walk->received->frames;
    while (reef_bytes_left(bytes) > 0) {
        struct frame *frame = g_new0(struct frame, 1);
        uint64_t caller = reef_take_number(bytes);
        uint64_t module = reef_take_number(bytes);
        frame->caller = caller ? frames->pdata[caller - 1] : NULL;
        frame->depth = frame->caller ? frame->caller->depth + 1 : 1;
        frame->code = reef_numbered_code(walk->trace, module, reef_take_number(bytes));
        frame->weight_ns = reef_take_number(bytes);
        frame->samples = reef_take_number(bytes);
        g_ptr_array_add(frames, frame);
    }
    visit_process(walk, walk->received, index);
    return true;
}

void reef_for_each_stack_in(const struct reef_view *view, const struct reef_trace *trace,
                            struct reef_names *names, unsigned threads, struct reef_damage *damage,
                            reef_stack_visitor *visit, void *context)
{
    struct walk walk = {trace, view, names, damage, visit, context, NULL};
    walk.received = new_tree(&walk);
    reef_relay(
        &(struct reef_relay){trace, threads, trace->processes->len, true, &walk, put_tree, .take = take_tree},
        NULL);
    free_tree(&walk, walk.received);
}

static void ignore_sample(void *context, const struct reef_sample *sample)
{
    (void)context;
    (void)sample;
}

static void check_process(void *walk, void *worker, struct reef_reading *reading, uint32_t index)
{
    (void)worker;
    read_process(walk, reading, index, ignore_sample, NULL);
}

void reef_check_samples_in(const struct reef_view *view, const struct reef_trace *trace, unsigned threads,
                           struct reef_damage *damage)
{
    struct walk walk = {trace, view, .damage = damage};
    reef_for_each_process(trace, threads, &(struct reef_parallel_job){&walk, .work = check_process});
}
