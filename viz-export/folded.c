#include "analyzer/words.h"
#include "viz-export/profiles.h"

struct folding {
    GHashTable *frames; // each function's name, as it is written
    GTree *weights;     // by a stack's text
    GString *line;
};

static const char *frame_text(struct folding *folding, const struct reef_function *function)
{
    char *text = g_hash_table_lookup(folding->frames, function);
    if (!text) {
        g_autofree char *printable = reef_printable(function->name);
        g_auto(GStrv) pieces = g_strsplit(printable, ";", -1);
        text = g_strjoinv("\\x3b", pieces);
        g_hash_table_insert(folding->frames, (void *)function, text);
    }
    return text;
}

static void fold(void *context, const struct reef_named_stack *stack)
{
    struct folding *folding = context;
    GString *line = g_string_truncate(folding->line, 0);
    for (uint32_t level = 0; level < stack->depth; level++) {
        for (uint32_t i = 0; i < stack->places[level]->count; i++) {
            g_string_append(line, level + i > 0 ? ";" : "");
            g_string_append(line, frame_text(folding, stack->places[level]->lines[i].function));
        }
    }
    uint64_t *weight = g_tree_lookup(folding->weights, line->str);
    if (!weight)
        g_tree_insert(folding->weights, g_strdup(line->str), weight = g_new0(uint64_t, 1));
    *weight += stack->weight_ns;
}

static int by_text(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

static gboolean write_line(void *stack, void *weight, void *out)
{
    g_string_append_printf(out, "%s %" G_GUINT64_FORMAT "\n", (const char *)stack, *(const uint64_t *)weight);
    return FALSE;
}

uint64_t reef_write_folded(const struct reef_profile_export *export, GString *out)
{
    g_autoptr(GHashTable) frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GTree) weights = g_tree_new_full(by_text, NULL, g_free, g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    reef_for_each_stack_in(export->view, export->trace, export->names, export->threads, export->damage, fold,
                           &(struct folding){frames, weights, line});
    g_tree_foreach(weights, write_line, out);
    return (uint64_t)g_tree_nnodes(weights);
}
