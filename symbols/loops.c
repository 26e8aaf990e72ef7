#include "symbols/loops.h"

#include "archive/kept_names.h"
#include "symbols/binary.h"
#include "symbols/flow_graph.h"

struct reef_loops {
    struct reef_names *names;
    GHashTable *functions; // for each reef_symbol, an array of `looped`
    GHashTable *restored;  // for each place whose names were kept, its innermost loop
    GPtrArray *all;
};

struct looped {
    struct reef_extent extent;
    struct reef_loop *loop;
};

struct node {
    uint32_t entered; // in a depth-first search, from 1; 0 if it is never reached
    uint32_t left;
    uint32_t next_edge;
    uint32_t mark; // the header, plus 1, of the last loop that it was found in
    struct reef_loop *innermost;
};

struct search {
    struct reef_loops *loops;
    const struct reef_binary *binary;
    const struct reef_basic_block *blocks;
    struct node *nodes;
};

struct reef_loops *reef_loops_new(struct reef_names *names)
{
    struct reef_loops *loops = g_new(struct reef_loops, 1);
    *loops =
        (struct reef_loops){names, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                            g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
    return loops;
}

void reef_loops_free(struct reef_loops *loops)
{
    g_hash_table_unref(loops->functions);
    g_hash_table_unref(loops->restored);
    g_ptr_array_unref(loops->all);
    g_free(loops);
}

static uint32_t item(const GArray *list, guint index)
{
    return g_array_index(list, uint32_t, index);
}

// Returns the blocks in the order in which they were entered, which has outer loops' headers first.
static GArray *search_depth_first(const struct search *search)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) path = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    for (g_array_set_size(path, 1); path->len > 0;) {
        uint32_t index = item(path, path->len - 1);
        struct node *node = &search->nodes[index];
        const GArray *successors = search->blocks[index].successors;
        if (!node->entered)
            node->entered = g_array_append_val(order, index)->len;
        if (node->next_edge < successors->len) {
            uint32_t next = item(successors, node->next_edge++);
            if (!search->nodes[next].entered)
                g_array_append_val(path, next);
        } else {
            node->left = order->len;
            g_array_set_size(path, path->len - 1);
        }
    }
    return order;
}

static bool descends_from(const struct node *node, const struct node *ancestor)
{
    return ancestor->entered <= node->entered && node->entered <= ancestor->left;
}

// The header, and all blocks on a way from it back to it. Empty if there is no such way.
// A side entrance does not matter: compilers make those when they unroll.
static GArray *find_body(const struct search *search, uint32_t header)
{
    GArray *body = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(body, header);
    bool returns = false;
    for (guint i = 0; i < body->len; i++) {
        const GArray *predecessors = search->blocks[item(body, i)].predecessors;
        for (guint j = 0; j < predecessors->len; j++) {
            uint32_t index = item(predecessors, j);
            struct node *node = &search->nodes[index];
            if (node->mark == header + 1 || !descends_from(node, &search->nodes[header]))
                continue;
            returns = true;
            node->mark = header + 1;
            if (index != header)
                g_array_append_val(body, index);
        }
    }
    return returns ? body : g_array_set_size(body, 0);
}

static bool can_exit(const struct search *search, uint32_t index, uint32_t header)
{
    const GArray *successors = search->blocks[index].successors;
    for (guint i = 0; i < successors->len; i++)
        if (search->nodes[item(successors, i)].mark != header + 1)
            return true;
    return false;
}

// A loop's own condition is inlined least deeply, and comes before any `break`.
static bool is_better_test(const struct reef_place *place, const struct reef_place *best)
{
    uint32_t line = reef_line_of(place)->line;
    uint32_t best_line = reef_line_of(best)->line;
    if ((line == 0) != (best_line == 0))
        return best_line == 0;
    return place->count != best->count ? place->count < best->count : line < best_line;
}

static const struct reef_place *find_test(const struct search *search, const GArray *body)
{
    const struct reef_place *best = NULL;
    for (int needs_exit = 1; needs_exit >= 0 && !best; needs_exit--) {
        for (guint i = 0; i < body->len; i++) {
            if (needs_exit && !can_exit(search, item(body, i), item(body, 0)))
                continue;
            struct reef_code_address code = {search->binary->module, search->blocks[item(body, i)].last};
            const struct reef_place *place = reef_name_code(search->loops->names, code);
            best = !best || is_better_test(place, best) ? place : best;
        }
    }
    return best;
}

static void add_loop(const struct search *search, uint32_t header)
{
    g_autoptr(GArray) body = find_body(search, header);
    if (body->len == 0)
        return;
    search->nodes[header].mark = header + 1;
    struct reef_loop *loop = g_new(struct reef_loop, 1);
    *loop = (struct reef_loop){search->nodes[header].innermost, find_test(search, body)};
    g_ptr_array_add(search->loops->all, loop);
    for (guint i = 0; i < body->len; i++)
        search->nodes[item(body, i)].innermost = loop;
}

static GArray *find_loops(struct reef_loops *loops, const struct reef_binary *binary,
                          struct reef_extent function)
{
    GArray *looped = g_array_new(FALSE, FALSE, sizeof(struct looped));
    g_autoptr(GArray) blocks = reef_flow_graph_new(binary->code, function);
    if (blocks->len == 0)
        return looped;
    g_autofree struct node *nodes = g_new0(struct node, blocks->len);
    struct search search = {loops, binary, (const struct reef_basic_block *)blocks->data, nodes};
    g_autoptr(GArray) order = search_depth_first(&search);
    for (guint i = 0; i < order->len; i++)
        add_loop(&search, item(order, i));
    for (guint i = 0; i < blocks->len; i++)
        if (nodes[i].innermost)
            g_array_append_val(looped, ((struct looped){search.blocks[i].extent, nodes[i].innermost}));
    return looped;
}

static const struct reef_loop *restore_loops(struct reef_loops *loops, const struct reef_place *place)
{
    struct reef_loop *loop = g_hash_table_lookup(loops->restored, place);
    for (uint32_t i = loop ? 0 : place->kept->loop_count; i-- > 0;) {
        struct reef_loop *outer = loop;
        struct reef_code_address test = {place->module, place->kept->loop_tests[i]};
        loop = g_new(struct reef_loop, 1);
        *loop = (struct reef_loop){outer, reef_name_code(loops->names, test)};
        g_ptr_array_add(loops->all, loop);
        g_hash_table_insert(loops->restored, (void *)place, loop);
    }
    return loop;
}

const struct reef_loop *reef_loop_around(struct reef_loops *loops, const struct reef_place *place)
{
    if (place->kept)
        return restore_loops(loops, place);
    struct reef_symbol *symbol =
        place->binary ? reef_extent_holding(place->binary->symbols, place->offset) : NULL;
    if (!symbol)
        return NULL;
    GArray *function = g_hash_table_lookup(loops->functions, symbol);
    if (!function) {
        function = find_loops(loops, place->binary, symbol->extent);
        g_hash_table_insert(loops->functions, symbol, function);
    }
    const struct looped *looped = reef_extent_holding(function, place->offset);
    return looped ? looped->loop : NULL;
}
