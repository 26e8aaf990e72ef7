#include "analyzer/call_tree.h"

#include "archive/recent.h"

struct node {
    struct reef_key key; // its caller and its function
    const struct reef_function *function;
    const struct node *caller;
    GPtrArray *callees; // may be NULL
    uint64_t self_ns;
    uint64_t total_ns;
    uint64_t row;
    uint64_t depth;
};

struct reef_call_tree {
    GHashTable *nodes;
    struct reef_recent recent;
    struct node root;
};

static void free_node(void *data)
{
    g_clear_pointer(&((struct node *)data)->callees, g_ptr_array_unref);
    g_free(data);
}

struct reef_call_tree *reef_call_tree_new(void)
{
    struct reef_call_tree *tree = g_new(struct reef_call_tree, 1);
    *tree = (struct reef_call_tree){reef_keyed_new(free_node),
                                    .root = {.callees = g_ptr_array_new(), .row = REEF_NULL}};
    return tree;
}

void reef_call_tree_free(struct reef_call_tree *tree)
{
    g_hash_table_unref(tree->nodes);
    g_ptr_array_unref(tree->root.callees);
    g_free(tree);
}

static struct node *find_callee(struct reef_call_tree *tree, struct node *caller,
                                const struct reef_function *function)
{
    struct node *node = reef_recent_ensure(
        &tree->recent, tree->nodes, REEF_KEY(REEF_WIDE((uintptr_t)caller), REEF_WIDE((uintptr_t)function)),
        sizeof *node);
    if (!node->function) {
        node->function = function;
        node->caller = caller;
        node->depth = caller->function ? caller->depth + 1 : 0;
        if (!caller->callees)
            caller->callees = g_ptr_array_new();
        g_ptr_array_add(caller->callees, node);
    }
    return node;
}

void reef_call_tree_add(struct reef_call_tree *tree, const struct reef_named_stack *stack)
{
    struct node *node = &tree->root;
    for (uint32_t level = 0; level < stack->depth; level++) {
        for (uint32_t i = 0; i < stack->places[level]->count; i++) {
            node = find_callee(tree, node, stack->places[level]->lines[i].function);
            node->total_ns += stack->weight_ns;
        }
    }
    node->self_ns += stack->weight_ns;
}

static int by_time_and_name(const void *left, const void *right)
{
    const struct node *a = *(const struct node *const *)left;
    const struct node *b = *(const struct node *const *)right;
    return a->total_ns != b->total_ns ? reef_compare(b->total_ns, a->total_ns)
                                      : strcmp(a->function->name, b->function->name);
}

static void push_callees(GPtrArray *pending, const struct node *node)
{
    if (!node->callees)
        return;
    g_ptr_array_sort(node->callees, by_time_and_name);
    for (guint i = node->callees->len; i-- > 0;)
        g_ptr_array_add(pending, node->callees->pdata[i]);
}

void reef_report_call_tree(struct reef_call_tree *tree, struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"id", REEF_COLUMN_NUMBER, NULL},        {"parent", REEF_COLUMN_NUMBER, NULL},
        {"depth", REEF_COLUMN_NUMBER, "depth"},  {"function", REEF_COLUMN_NAME, "function"},
        {"module", REEF_COLUMN_WORD, "module"},  {"self_ns", REEF_COLUMN_TIME, "self"},
        {"total_ns", REEF_COLUMN_TIME, "total"},
    };
    struct reef_table *table = reef_report_add(report, "call_tree", columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (push_callees(pending, &tree->root); pending->len > 0;) {
        struct node *node = g_ptr_array_remove_index(pending, pending->len - 1);
        node->row = reef_table_rows(table);
        REEF_ADD_ROW(table, REEF_N(node->row), REEF_N(node->caller->row), REEF_N(node->depth),
                     REEF_T(node->function->name), REEF_T(node->function->module), REEF_N(node->self_ns),
                     REEF_N(node->total_ns));
        push_callees(pending, node);
    }
}
