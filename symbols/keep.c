#include "symbols/keep.h"

#include "archive/kept_names.h"
#include "symbols/binary.h"
#include "symbols/loops.h"
#include "symbols/stacks.h"

#include <stdio.h>

// Definitions are written in batches, which compress.
enum { BATCH_BYTES = 1 << 20, BATCH_TEXTS = 4096 };

struct keeper {
    struct reef_loops *loops;
    GPtrArray *places; // all that are needed, in the order in which they were met
    GHashTable *met;
    GHashTable *text_ids;
    GPtrArray *texts; // these two have what is not written yet
    GArray *numbers;
    size_t text_bytes;
    FILE *out;
};

static void need(struct keeper *keeper, const struct reef_place *place)
{
    bool has_names = place->module && !(place->binary && place->binary->trouble);
    if (has_names && g_hash_table_add(keeper->met, (void *)place))
        g_ptr_array_add(keeper->places, (void *)place);
}

static void need_stack(void *keeper, const struct reef_named_stack *stack)
{
    for (uint32_t level = 0; level < stack->depth; level++)
        need(keeper, stack->places[level]);
}

static void need_sites_and_standstills(struct keeper *keeper, const struct reef_trace *trace,
                                       struct reef_names *names)
{
    for (guint i = 0; i < trace->sites->len; i++) {
        const struct reef_call_site *site = reef_site_at(trace, i);
        for (uint32_t frame = 0; frame < site->depth; frame++)
            need(keeper, reef_name_address(names, site->process, site->addresses[frame], site->time_ns));
    }
    for (guint i = 0; i < trace->locations->len; i++) {
        const struct reef_sampled_thread *thread = reef_sampled_thread_at(trace, i);
        for (guint frame = 0; thread && frame < thread->blocked_stack->len; frame++)
            need(keeper,
                 reef_name_address(names, reef_location_at(trace, i)->process,
                                   g_array_index(thread->blocked_stack, uint64_t, frame), thread->noted_ns));
    }
}

static void write_definition(FILE *out, struct reef_definition definition)
{
    g_autofree uint8_t *frame = g_malloc(reef_definition_bound(&definition));
    fwrite(frame, 1, reef_definition_frame(&definition, frame), out);
}

static void write_texts(struct keeper *keeper)
{
    uint64_t first = g_hash_table_size(keeper->text_ids) - keeper->texts->len;
    write_definition(keeper->out,
                     (struct reef_definition){REEF_DEFINE_KEPT_TEXTS, &first, 1,
                                              (const char *const *)keeper->texts->pdata, keeper->texts->len});
    g_ptr_array_set_size(keeper->texts, 0);
    keeper->text_bytes = 0;
}

static void write_places(struct keeper *keeper)
{
    write_texts(keeper);
    write_definition(keeper->out,
                     (struct reef_definition){REEF_DEFINE_KEPT_PLACES, (const void *)keeper->numbers->data,
                                              keeper->numbers->len, REEF_NO_TEXTS});
    g_array_set_size(keeper->numbers, 0);
}

static void add_number(struct keeper *keeper, uint64_t number)
{
    g_array_append_val(keeper->numbers, number);
}

static void add_text(struct keeper *keeper, const char *text)
{
    if (!g_hash_table_contains(keeper->text_ids, text)) {
        g_hash_table_insert(keeper->text_ids, (void *)text,
                            GUINT_TO_POINTER(g_hash_table_size(keeper->text_ids)));
        g_ptr_array_add(keeper->texts, (void *)text);
        keeper->text_bytes += strlen(text);
    }
    add_number(keeper, GPOINTER_TO_UINT(g_hash_table_lookup(keeper->text_ids, text)));
    if (keeper->texts->len == BATCH_TEXTS || keeper->text_bytes >= BATCH_BYTES)
        write_texts(keeper);
}

static void add_place(struct keeper *keeper, const struct reef_place *place)
{
    const struct reef_loop *innermost = reef_loop_around(keeper->loops, place);
    uint64_t loops = 0;
    for (const struct reef_loop *loop = innermost; loop; loop = loop->outer)
        loops++;
    add_text(keeper, place->module->identity);
    add_number(keeper, place->offset);
    add_number(keeper, place->is_users);
    add_number(keeper, place->count);
    add_number(keeper, loops);
    for (const struct reef_source_line *line = place->lines; line <= reef_line_of(place); line++) {
        add_text(keeper, line->function->name);
        add_text(keeper, line->function->symbol);
        add_text(keeper, line->function->module);
        add_text(keeper, line->function->file);
        add_number(keeper, line->function->line);
        add_text(keeper, line->file);
        add_number(keeper, line->line);
        add_number(keeper, line->discriminator);
    }
    for (const struct reef_loop *loop = innermost; loop; loop = loop->outer) {
        add_number(keeper, loop->test->offset);
        need(keeper, loop->test);
    }
    if (keeper->numbers->len * sizeof(uint64_t) >= BATCH_BYTES)
        write_places(keeper);
}

bool reef_write_kept_names(const struct reef_trace *trace, struct reef_names *names, unsigned threads,
                           const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REEF_NAMES_FILE, NULL);
    g_autofree struct reef_damage *damage = g_new0(struct reef_damage, trace->processes->len);
    if (!reef_is_chief()) {
        reef_for_each_stack_in(&REEF_WHOLE_VIEW, trace, names, threads, damage, NULL, NULL);
        return true;
    }
    FILE *out = fopen(path, "we");
    if (!out)
        return reef_fail_errno(error, path, "write");
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) text_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct keeper keeper = {reef_loops_new(names), places, met, text_ids, texts, numbers, 0, out};
    reef_for_each_stack_in(&REEF_WHOLE_VIEW, trace, names, threads, damage, need_stack, &keeper);
    need_sites_and_standstills(&keeper, trace, names);
    for (guint i = 0; i < places->len; i++)
        add_place(&keeper, places->pdata[i]);
    write_places(&keeper);
    reef_loops_free(keeper.loops);
    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || reef_fail_errno(error, path, "write");
}
