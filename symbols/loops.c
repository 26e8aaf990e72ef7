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

// Its test is chosen when a place in it is first asked for, since that takes the names of all candidates.
struct found_loop {
    struct reef_loop loop;
    struct found_loop *outer;
    uint32_t count;
    uint64_t candidates[];
};

struct looped {
    struct reef_extent extent;
    struct found_loop *loop;
};

struct node {
    uint32_t entered; // in a depth-first search, from 1; 0 if it is never reached
    uint32_t left;
    uint32_t next_edge;
    uint32_t mark; // the header, plus 1, of the last loop that it was found in
    struct found_loop *innermost;
};

struct search {
    struct reef_loops *loops;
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
        struct reef_edges successors = search->blocks[index].successors;
        if (!node->entered)
            node->entered = g_array_append_val(order, index)->len;
        if (node->next_edge < successors.count) {
            uint32_t next = successors.blocks[node->next_edge++];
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

// Lists the header, and all blocks on a way from it back to it. False if there is no such way.
// A side entrance does not matter: compilers make those when they unroll.
static bool find_body(const struct search *search, uint32_t header, GArray *body)
{
    g_array_append_val(g_array_set_size(body, 0), header);
    bool returns = false;
    for (guint i = 0; i < body->len; i++) {
        struct reef_edges predecessors = search->blocks[item(body, i)].predecessors;
        for (uint32_t j = 0; j < predecessors.count; j++) {
            uint32_t index = predecessors.blocks[j];
            struct node *node = &search->nodes[index];
            if (node->mark == header + 1 || !descends_from(node, &search->nodes[header]))
                continue;
            returns = true;
            node->mark = header + 1;
            if (index != header)
                g_array_append_val(body, index);
        }
    }
    return returns;
}

static bool can_exit(const struct search *search, uint32_t index, uint32_t header)
{
    struct reef_edges successors = search->blocks[index].successors;
    for (uint32_t i = 0; i < successors.count; i++)
        if (search->nodes[successors.blocks[i]].mark != header + 1)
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

static void choose_test(struct reef_names *names, const struct reef_module *module, struct found_loop *found)
{
    for (uint32_t i = 0; i < found->count; i++) {
        const struct reef_place *place =
            reef_name_code(names, (struct reef_code_address){module, found->candidates[i]});
        if (i == 0 || is_better_test(place, found->loop.test))
            found->loop.test = place;
    }
}

// The candidates are the branches that can leave it, or all if none can.
static void add_loop(const struct search *search, const GArray *body)
{
    uint32_t header = item(body, 0);
    search->nodes[header].mark = header + 1;
    uint32_t exits = 0;
    for (guint i = 0; i < body->len; i++)
        exits += can_exit(search, item(body, i), header);
    struct found_loop *found =
        g_malloc0(sizeof *found + (exits ? exits : body->len) * sizeof *found->candidates);
    found->outer = search->nodes[header].innermost;
    found->loop.outer = found->outer ? &found->outer->loop : NULL;
    g_ptr_array_add(search->loops->all, found);
    for (guint i = 0; i < body->len; i++) {
        if (exits == 0 || can_exit(search, item(body, i), header))
            found->candidates[found->count++] = search->blocks[item(body, i)].last;
        search->nodes[item(body, i)].innermost = found;
    }
}

static GArray *find_loops(struct reef_loops *loops, const GArray *blocks)
{
    GArray *looped = g_array_new(FALSE, FALSE, sizeof(struct looped));
    if (blocks->len == 0)
        return looped;
    g_autofree struct node *nodes = g_new0(struct node, blocks->len);
    struct search search = {loops, (const struct reef_basic_block *)blocks->data, nodes};
    g_autoptr(GArray) order = search_depth_first(&search);
    g_autoptr(GArray) body = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < order->len; i++)
        if (find_body(&search, item(order, i), body))
            add_loop(&search, body);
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
    // CUDA's functions are huge, and nobody can look up or change a loop in them. A library with source lines
    // merely has a name like theirs.
    bool is_closed = place->lines->function->is_cudas && place->lines->line == 0;
    struct reef_symbol *symbol =
        place->binary && !is_closed ? reef_extent_holding(place->binary->symbols, place->offset) : NULL;
    if (!symbol)
        return NULL;
    GArray *function = g_hash_table_lookup(loops->functions, symbol);
    if (!function) {
        struct reef_flow_graph graph = reef_flow_graph_of(place->binary->code, symbol->extent);
        function = find_loops(loops, graph.blocks);
        reef_flow_graph_clear(&graph);
        g_hash_table_insert(loops->functions, symbol, function);
    }
    const struct looped *looped = reef_extent_holding(function, place->offset);
    if (!looped)
        return NULL;
    for (struct found_loop *found = looped->loop; found && !found->loop.test; found = found->outer)
        choose_test(loops->names, place->module, found);
    return &looped->loop->loop;
}
