// LLVM's text format for sample profiles. A function's entries are its lines, counted from its declaration,
// and the calls that were inlined there, which have entries of their own. The counts are microseconds.
#include "archive/keyed.h"
#include "viz-export/profiles.h"

struct entry {
    uint32_t line;
    uint32_t discriminator;
    const char *symbol; // NULL for a plain line
    uint64_t weight_us;
    GTree *entries; // of a function; of a line, the functions that it calls
};

static int by_line_and_symbol(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct entry *a = left;
    const struct entry *b = right;
    int order = reef_compare(a->line, b->line);
    order = order ? order : reef_compare(a->discriminator, b->discriminator);
    return order ? order : g_strcmp0(a->symbol, b->symbol);
}

static void free_entry(void *data)
{
    g_tree_unref(((struct entry *)data)->entries);
    g_free(data);
}

static GTree *new_entries(void)
{
    return g_tree_new_full(by_line_and_symbol, NULL, free_entry, NULL);
}

static struct entry *add(GTree *entries, const struct reef_source_line *at, const char *symbol,
                         uint64_t weight_us)
{
    // LLVM keeps 16 bits of the distance.
    struct entry wanted = {.line = at ? (uint16_t)(at->line - at->function->line) : 0,
                           .discriminator = at ? at->discriminator : 0,
                           .symbol = symbol};
    struct entry *entry = g_tree_lookup(entries, &wanted);
    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = wanted;
        entry->entries = new_entries();
        g_tree_insert(entries, entry, entry);
    }
    entry->weight_us += weight_us;
    return entry;
}

// The format has no way to quote a name.
static bool can_be_written(const struct reef_function *function)
{
    const char *symbol = function->symbol;
    for (const char *letter = symbol; *letter; letter++)
        if (!g_ascii_isalnum(*letter) && !strchr("_.$", *letter))
            return false;
    return symbol[0] && !g_ascii_isdigit(symbol[0]) && function->line > 0;
}

// Returns the entry of the place's line, or NULL if it cannot be told.
static struct entry *add_place(GTree *functions, const struct reef_place *place, uint64_t weight_us)
{
    for (uint32_t i = 0; i < place->count; i++)
        if (!can_be_written(place->lines[i].function) || place->lines[i].line == 0)
            return NULL;
    GTree *entries = functions;
    for (uint32_t i = 0; i < place->count; i++)
        entries =
            add(entries, i > 0 ? &place->lines[i - 1] : NULL, place->lines[i].function->symbol, weight_us)
                ->entries;
    return add(entries, reef_line_of(place), NULL, weight_us);
}

// A call takes next to no time itself, and would seem never to be made. So it gets its callee's own time.
static void add_stack(void *functions, const struct reef_named_stack *stack)
{
    uint64_t weight_us = stack->weight_ns / 1000;
    const struct reef_place *callee = stack->places[stack->depth - 1];
    add_place(functions, callee, weight_us);
    struct entry *call =
        stack->depth > 1 ? add_place(functions, stack->places[stack->depth - 2], weight_us) : NULL;
    if (call && can_be_written(callee->lines[0].function))
        add(call->entries, NULL, callee->lines[0].function->symbol, weight_us);
}

struct writing {
    GString *out;
    int depth;
};

static gboolean write_callee(void *key, void *value, void *out)
{
    (void)key;
    const struct entry *callee = value;
    g_string_append_printf(out, " %s:%" G_GUINT64_FORMAT, callee->symbol, callee->weight_us);
    return FALSE;
}

static gboolean write_entry(void *key, void *value, void *context)
{
    (void)key;
    const struct entry *entry = value;
    const struct writing *writing = context;
    GString *out = writing->out;
    if (writing->depth > 0) {
        g_string_append_printf(out, "%*s%u", writing->depth, "", entry->line);
        if (entry->discriminator > 0)
            g_string_append_printf(out, ".%u", entry->discriminator);
        g_string_append(out, ": ");
    }
    if (entry->symbol) {
        // Samples cannot tell how often a function is entered.
        g_string_append_printf(out, "%s:%" G_GUINT64_FORMAT "%s\n", entry->symbol, entry->weight_us,
                               writing->depth > 0 ? "" : ":0");
        g_tree_foreach(entry->entries, write_entry, &(struct writing){out, writing->depth + 1});
    } else {
        g_string_append_printf(out, "%" G_GUINT64_FORMAT, entry->weight_us);
        g_tree_foreach(entry->entries, write_callee, out);
        g_string_append_c(out, '\n');
    }
    return FALSE;
}

uint64_t reef_write_llvm_profile(const struct reef_profile_export *export, GString *out)
{
    g_autoptr(GTree) functions = new_entries();
    reef_for_each_stack_in(export->view, export->trace, export->names, export->threads, export->damage,
                           add_stack, functions);
    g_tree_foreach(functions, write_entry, &(struct writing){out, 0});
    return (uint64_t)g_tree_nnodes(functions);
}
