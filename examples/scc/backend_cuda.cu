#include "backend.h"

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call) check(call, #call)

constexpr unsigned NAIVE_THREADS = 16, WHOLE_WARPS = 256;

struct part {
    struct share share;
    edges *in, *out; // these six are on the device
    uint32_t *states, *counter;
    update *changes, *uploaded;
    update *outbox, *inbox;
};

__device__ static uint32_t thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void generate(share share, edges *in, edges *out)
{
    uint32_t i = thread_number();
    if (i < share.count) {
        in[i] = edges_of(share.first + i, share.scale, true);
        out[i] = edges_of(share.first + i, share.scale, false);
    }
}

__global__ void choose_pivots(uint32_t *states, uint32_t vertices, uint32_t pivots)
{
    uint32_t vertex = thread_number();
    if (vertex < vertices)
        states[vertex] = state_at_start(vertex, states[vertex], pivots);
}

__global__ void sweep(part part, phase phase)
{
    uint32_t i = thread_number();
    if (i >= part.share.count)
        return;
    uint32_t vertex = part.share.first + i;
    uint32_t state = next_state(phase, vertex, &part.in[i], &part.out[i], part.states);
    if (state != part.states[vertex]) {
        part.states[vertex] = state;
        part.changes[atomicAdd(part.counter, 1)] = {vertex, state};
    }
}

__global__ void apply(uint32_t *states, const update *updates, uint32_t count)
{
    uint32_t i = thread_number();
    if (i < count)
        states[updates[i].vertex] = updates[i].state;
}

static void check(cudaError_t status, const char *call)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "scc: %s: %s\n", call, cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}

static bool has(const part *part, fix fix)
{
    return part->share.fixes & fix;
}

static unsigned threads(const part *part)
{
    return has(part, FIX_BLOCKS) ? WHOLE_WARPS : NAIVE_THREADS;
}

static unsigned blocks(const part *part, uint32_t items)
{
    return (items + threads(part) - 1) / threads(part);
}

static void check_launch(const part *part)
{
    CHECK(cudaGetLastError());
    if (!has(part, FIX_WAITING))
        CHECK(cudaDeviceSynchronize());
}

static update *allocate_box(const part *part, uint32_t count)
{
    if (!has(part, FIX_PINNING))
        return static_cast<update *>(allocate(count, sizeof(update)));
    update *box = nullptr;
    CHECK(cudaMallocHost(&box, count * sizeof(update)));
    return box;
}

static void free_box(const part *part, update *box)
{
    if (has(part, FIX_PINNING))
        CHECK(cudaFreeHost(box));
    else
        free(box);
}

static void allocate_buffers(part *part)
{
    CHECK(cudaMalloc(&part->counter, sizeof(uint32_t)));
    CHECK(cudaMalloc(&part->changes, part->share.count * sizeof(update)));
    CHECK(cudaMalloc(&part->uploaded, (part->share.vertices - part->share.count) * sizeof(update)));
}

static void free_buffers(part *part)
{
    CHECK(cudaFree(part->uploaded));
    CHECK(cudaFree(part->changes));
    CHECK(cudaFree(part->counter));
}

static void upload_edges(const share &share, edges *to, bool incoming)
{
    auto *made = static_cast<edges *>(allocate(share.count, sizeof(edges)));
    make_edges(made, share.first, share.count, share.scale, incoming);
    CHECK(cudaMemcpy(to, made, share.count * sizeof(edges), cudaMemcpyHostToDevice));
    free(made);
}

part *part_create(share share)
{
    int devices = 0;
    CHECK(cudaGetDeviceCount(&devices));
    CHECK(cudaSetDevice(share.rank_on_node % devices));

    auto *part = new struct part();
    part->share = share;
    CHECK(cudaMalloc(&part->in, share.count * sizeof(edges)));
    CHECK(cudaMalloc(&part->out, share.count * sizeof(edges)));
    CHECK(cudaMalloc(&part->states, share.vertices * sizeof(uint32_t)));
    CHECK(cudaMemset(part->states, 0xff, share.vertices * sizeof(uint32_t)));
    part->outbox = allocate_box(part, share.count);
    part->inbox = allocate_box(part, share.vertices - share.count);
    if (has(part, FIX_ALLOCATION))
        allocate_buffers(part);
    if (has(part, FIX_GENERATION)) {
        generate<<<blocks(part, share.count), threads(part)>>>(share, part->in, part->out);
        check_launch(part);
    } else {
        upload_edges(share, part->in, true);
        upload_edges(share, part->out, false);
    }
    return part;
}

void part_download(part *part, uint32_t *states)
{
    CHECK(cudaMemcpy(states, part->states, part->share.vertices * sizeof(uint32_t), cudaMemcpyDeviceToHost));
}

void part_destroy(part *part)
{
    if (has(part, FIX_ALLOCATION))
        free_buffers(part);
    free_box(part, part->inbox);
    free_box(part, part->outbox);
    CHECK(cudaFree(part->states));
    CHECK(cudaFree(part->out));
    CHECK(cudaFree(part->in));
    delete part;
}

void part_choose_pivots(part *part, uint32_t pivots)
{
    uint32_t vertices = part->share.vertices;
    choose_pivots<<<blocks(part, vertices), threads(part)>>>(part->states, vertices, pivots);
    check_launch(part);
}

const update *part_sweep(part *part, phase phase, uint32_t *count)
{
    if (!has(part, FIX_ALLOCATION))
        allocate_buffers(part);
    CHECK(cudaMemset(part->counter, 0, sizeof(uint32_t)));
    sweep<<<blocks(part, part->share.count), threads(part)>>>(*part, phase);
    check_launch(part);
    CHECK(cudaMemcpy(count, part->counter, sizeof(uint32_t), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(part->outbox, part->changes, *count * sizeof(update), cudaMemcpyDeviceToHost));
    return part->outbox;
}

update *part_inbox(part *part)
{
    return part->inbox;
}

void part_upload(part *part, uint32_t first, uint32_t count)
{
    CHECK(cudaMemcpy(part->uploaded + first, part->inbox + first, count * sizeof(update),
                     cudaMemcpyHostToDevice));
}

void part_apply(part *part, uint32_t count)
{
    if (count > 0) {
        apply<<<blocks(part, count), threads(part)>>>(part->states, part->uploaded, count);
        check_launch(part);
    }
    if (!has(part, FIX_ALLOCATION))
        free_buffers(part);
}
