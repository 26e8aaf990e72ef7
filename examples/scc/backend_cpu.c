#include "backend.h"

#include <stdlib.h>
#include <string.h>

struct part {
    struct share share;
    struct edges *in, *out;
    uint32_t *states;
    struct update *changes, *inbox, *uploaded;
};

struct part *part_create(struct share share)
{
    struct part *part = allocate(1, sizeof *part);
    *part = (struct part){
        .share = share,
        .in = allocate(share.count, sizeof(struct edges)),
        .out = allocate(share.count, sizeof(struct edges)),
        .states = allocate(share.vertices, sizeof(uint32_t)),
        .changes = allocate(share.count, sizeof(struct update)),
        .inbox = allocate(share.vertices - share.count, sizeof(struct update)),
        .uploaded = allocate(share.vertices - share.count, sizeof(struct update)),
    };
    make_edges(part->in, share.first, share.count, share.scale, true);
    make_edges(part->out, share.first, share.count, share.scale, false);
    memset(part->states, 0xff, share.vertices * sizeof(uint32_t));
    return part;
}

void part_download(struct part *part, uint32_t *states)
{
    memcpy(states, part->states, part->share.vertices * sizeof(uint32_t));
}

void part_destroy(struct part *part)
{
    free(part->uploaded);
    free(part->inbox);
    free(part->changes);
    free(part->states);
    free(part->out);
    free(part->in);
    free(part);
}

void part_choose_pivots(struct part *part, uint32_t pivots)
{
    for (uint32_t vertex = 0; vertex < part->share.vertices; vertex++)
        part->states[vertex] = state_at_start(vertex, part->states[vertex], pivots);
}

const struct update *part_sweep(struct part *part, enum phase phase, uint32_t *count)
{
    *count = 0;
    for (uint32_t i = 0; i < part->share.count; i++) {
        uint32_t vertex = part->share.first + i;
        uint32_t state = next_state(phase, vertex, &part->in[i], &part->out[i], part->states);
        if (state != part->states[vertex])
            part->changes[(*count)++] = (struct update){vertex, state};
        part->states[vertex] = state;
    }
    return part->changes;
}

struct update *part_inbox(struct part *part)
{
    return part->inbox;
}

void part_upload(struct part *part, uint32_t first, uint32_t count)
{
    memcpy(part->uploaded + first, part->inbox + first, count * sizeof(struct update));
}

void part_apply(struct part *part, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        part->states[part->uploaded[i].vertex] = part->uploaded[i].state;
}
