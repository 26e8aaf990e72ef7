#include "viz-export/html/region_tree.h"

#include "archive/keyed.h"

enum { MOST_NODES = 1 << 17 };
enum { PARENT, LABEL };

struct node {
    struct reef_key key;
    uint32_t id;
    uint64_t total_ns;
};

struct reef_region_tree {
    GHashTable *by_key;
    GPtrArray *nodes;
};

static struct node *node_at(const struct reef_region_tree *tree, uint32_t id)
{
    return tree->nodes->pdata[id];
}

static uint32_t find_node(struct reef_region_tree *tree, struct reef_key key)
{
    struct node *node = reef_keyed_find(tree->by_key, key);
    if (!node && tree->nodes->len < MOST_NODES) {
        node = reef_keyed_ensure(tree->by_key, key, sizeof *node);
        node->id = tree->nodes->len;
        g_ptr_array_add(tree->nodes, node);
    }
    return node ? node->id : REEF_NONE;
}

static void start_afresh(struct reef_region_tree *tree)
{
    g_ptr_array_set_size(tree->nodes, 0);
    g_hash_table_remove_all(tree->by_key);
    for (uint32_t root = 0; root < REEF_TREE_ROOTS; root++)
        find_node(tree, REEF_KEY(REEF_NONE, root));
}

struct reef_region_tree *reef_region_tree_new(void)
{
    struct reef_region_tree *tree = g_new(struct reef_region_tree, 1);
    *tree = (struct reef_region_tree){reef_keyed_new(g_free), g_ptr_array_new()};
    start_afresh(tree);
    return tree;
}

void reef_region_tree_free(struct reef_region_tree *tree)
{
    g_ptr_array_unref(tree->nodes);
    g_hash_table_unref(tree->by_key);
    g_free(tree);
}

uint32_t reef_region_tree_enter(struct reef_region_tree *tree, uint32_t parent, uint32_t label)
{
    return parent == REEF_NONE ? REEF_NONE : find_node(tree, REEF_KEY(parent, label));
}

void reef_region_tree_add(struct reef_region_tree *tree, uint32_t node, uint64_t inclusive_ns)
{
    if (node != REEF_NONE)
        node_at(tree, node)->total_ns += inclusive_ns;
}

void reef_region_tree_move(struct reef_region_tree *total, struct reef_region_tree *from)
{
    // From here on a node's id is the one in `total`.
    for (guint id = 0; id < from->nodes->len; id++) {
        struct node *node = node_at(from, id);
        if (id >= REEF_TREE_ROOTS)
            node->id = reef_region_tree_enter(total, node_at(from, node->key.part[PARENT])->id,
                                              node->key.part[LABEL]);
        reef_region_tree_add(total, node->id, node->total_ns);
    }
    start_afresh(from);
}

void reef_report_region_tree(struct reef_region_tree *tree, const struct reef_labels *labels,
                             struct reef_report *report)
{
    static const struct reef_column columns[] = {
        {"id", REEF_COLUMN_NUMBER, NULL},     {"parent", REEF_COLUMN_NUMBER, NULL},
        {"function", REEF_COLUMN_NAME, NULL}, {"activity", REEF_COLUMN_NUMBER, NULL},
        {"total_ns", REEF_COLUMN_TIME, NULL},
    };
    static const char *const roots[] = {"CPU threads", "GPU streams"};
    struct reef_table *table = reef_report_add(report, "region_tree", columns, G_N_ELEMENTS(columns));
    for (guint id = 0; id < tree->nodes->len; id++) {
        const struct node *node = node_at(tree, id);
        bool is_root = id < REEF_TREE_ROOTS;
        uint32_t label = is_root ? labels->nothing : node->key.part[LABEL];
        g_autofree char *name = is_root ? g_strdup(roots[id]) : reef_label_name(labels, label);
        REEF_ADD_ROW(table, REEF_N(id), REEF_N(is_root ? REEF_NULL : node->key.part[PARENT]), REEF_T(name),
                     REEF_N(labels->activities[label]), REEF_N(node->total_ns));
    }
}
