#include "tarjan.h"

#include "backend.h"

#include <stdlib.h>

#define FINISHED UINT32_MAX

/* The recursion is as deep as the graph is large, so it has a stack of its own. */
struct visit {
    uint32_t vertex, slot, lowest;
};

struct search {
    uint32_t *numbers; /* in the order of visiting, from 1 */
    uint32_t *waiting; /* visited, but in no component yet */
    struct visit *path;
    uint32_t visited, waiting_count, depth;
};

static void enter(struct search *search, uint32_t vertex)
{
    search->numbers[vertex] = ++search->visited;
    search->waiting[search->waiting_count++] = vertex;
    search->path[search->depth++] = (struct visit){vertex, 0, search->visited};
}

static void close_component(struct search *search, uint32_t root, uint32_t *components)
{
    uint32_t first = search->waiting_count;
    uint32_t name = root;
    while (search->waiting[--first] != root)
        name = search->waiting[first] < name ? search->waiting[first] : name;
    for (uint32_t i = first; i < search->waiting_count; i++) {
        components[search->waiting[i]] = name;
        search->numbers[search->waiting[i]] = FINISHED;
    }
    search->waiting_count = first;
}

static void lower(struct visit *visit, uint32_t number)
{
    visit->lowest = number < visit->lowest ? number : visit->lowest;
}

static void search_from(struct search *search, uint32_t start, const struct edges *out, uint32_t *components)
{
    enter(search, start);
    while (search->depth > 0) {
        struct visit *visit = &search->path[search->depth - 1];
        if (visit->slot < SLOTS) {
            uint32_t next = out[visit->vertex].to[visit->slot++];
            if (next != NO_VERTEX && search->numbers[next] == 0)
                enter(search, next);
            else if (next != NO_VERTEX)
                lower(visit, search->numbers[next]);
            continue;
        }
        search->depth--;
        if (visit->lowest == search->numbers[visit->vertex])
            close_component(search, visit->vertex, components);
        else
            lower(visit - 1, visit->lowest);
    }
}

void tarjan(const struct edges *out, uint32_t vertices, uint32_t *components)
{
    struct search search = {.numbers = allocate(vertices, sizeof(uint32_t)),
                            .waiting = allocate(vertices, sizeof(uint32_t)),
                            .path = allocate(vertices, sizeof(struct visit))};
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        if (search.numbers[vertex] == 0)
            search_from(&search, vertex, out, components);
    free(search.path);
    free(search.waiting);
    free(search.numbers);
}
