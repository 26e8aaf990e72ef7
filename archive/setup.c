#include "archive/setup.h"

#include "archive/unify.h"

// More than a collector writes. Every fact is compared with those before it.
enum { MOST_FACTS = 1024 };

static void set_fact(struct reef_unifier *unifier, struct reef_fact fact)
{
    struct reef_process *process = &unifier->found->process;
    if (!process->setup)
        process->setup = g_array_new(FALSE, FALSE, sizeof fact);
    for (guint i = 0; i < process->setup->len; i++) {
        struct reef_fact *known = &g_array_index(process->setup, struct reef_fact, i);
        if (known->kind == fact.kind && known->name == fact.name) {
            known->value = fact.value;
            return;
        }
    }
    if (process->setup->len < MOST_FACTS)
        g_array_append_val(process->setup, fact);
    else
        unifier->unusable++;
}

// Vendors pad and align their names.
static const char *tidy(struct reef_loader *loader, const char *text)
{
    size_t length = strlen(text);
    if (length == 0 ||
        (!g_ascii_isspace(text[0]) && !g_ascii_isspace(text[length - 1]) && !strchr(text, '\t')))
        return reef_loader_text(loader, text);
    g_autofree char *copy = g_strstrip(g_strdelimit(g_strdup(text), "\t", ' '));
    return reef_loader_text(loader, copy);
}

void reef_unify_setup(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    if (definition->type == REEF_DEFINE_GPU_COUNTS) {
        struct reef_process *process = &unifier->found->process;
        process->node_gpus = MAX(process->node_gpus, (uint32_t)reef_number(definition, 0));
        process->visible_gpus = MAX(process->visible_gpus, (uint32_t)reef_number(definition, 1));
        return;
    }
    for (size_t i = 0; i < definition->text_count; i++) {
        uint64_t kind = reef_number(definition, i);
        const char *equals = strchr(definition->texts[i], '=');
        if (kind >= REEF_FACT_KINDS || !equals)
            continue;
        g_autofree char *name = g_strndup(definition->texts[i], (size_t)(equals - definition->texts[i]));
        set_fact(unifier,
                 (struct reef_fact){kind, reef_loader_text(unifier->loader, name),
                                    kind == REEF_FACT_SETTING ? reef_loader_text(unifier->loader, equals + 1)
                                                              : tidy(unifier->loader, equals + 1)});
    }
}
