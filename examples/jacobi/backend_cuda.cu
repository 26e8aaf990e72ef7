#include "backend.h"

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <utility>

#define CHECK(call) check(call, #call)

constexpr int TILE_COLUMNS = 32, TILE_ROWS = 8;
constexpr int RESIDUAL_BLOCKS = 128, RESIDUAL_THREADS = 256;

struct slab {
    size_t rows, columns;
    double *current, *previous, *residual;             // on the device
    double *edge[SIDES], *halo[SIDES], *host_residual; // pinned
    device_work work;
};

__global__ void jacobi_stencil(const double *in, double *out, size_t rows, size_t columns)
{
    size_t column = 1 + blockIdx.x * blockDim.x + threadIdx.x;
    size_t row = 1 + blockIdx.y * blockDim.y + threadIdx.y;
    if (row > rows || column >= columns - 1)
        return;
    size_t i = row * columns + column;
    out[i] = 0.25 * (in[i - columns] + in[i + columns] + in[i - 1] + in[i + 1]);
}

__global__ void jacobi_residual(const double *current, const double *previous, size_t count, double *residual)
{
    double largest = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        largest = fmax(largest, fabs(current[i] - previous[i]));
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        largest = fmax(largest, __shfl_down_sync(0xffffffff, largest, distance));
    // atomicMax takes no doubles, but those that are not negative compare like their bits.
    if (threadIdx.x % warpSize == 0)
        atomicMax(reinterpret_cast<long long *>(residual), __double_as_longlong(largest));
}

static void check(cudaError_t status, const char *call)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "jacobi: %s: %s\n", call, cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}

static void copy(slab *slab, double *to, const double *from, size_t count, cudaMemcpyKind direction)
{
    CHECK(cudaMemcpy(to, from, count * sizeof(double), direction));
    slab->work.copies++;
    slab->work.copy_bytes += count * sizeof(double);
}

static size_t points(const slab *slab)
{
    return (slab->rows + 2) * slab->columns;
}

slab *slab_create(const double *values, int rows, int columns, int rank_on_node)
{
    int devices = 0;
    CHECK(cudaGetDeviceCount(&devices));
    CHECK(cudaSetDevice(rank_on_node % devices));

    auto *slab = new struct slab();
    slab->rows = rows;
    slab->columns = columns;
    CHECK(cudaMalloc(&slab->current, points(slab) * sizeof(double)));
    CHECK(cudaMalloc(&slab->previous, points(slab) * sizeof(double)));
    CHECK(cudaMalloc(&slab->residual, sizeof(double)));
    CHECK(cudaMallocHost(&slab->host_residual, sizeof(double)));
    for (int side = 0; side < SIDES; side++) {
        CHECK(cudaMallocHost(&slab->edge[side], columns * sizeof(double)));
        CHECK(cudaMallocHost(&slab->halo[side], columns * sizeof(double)));
    }
    // Both grids need the boundary values.
    copy(slab, slab->current, values, points(slab), cudaMemcpyHostToDevice);
    copy(slab, slab->previous, slab->current, points(slab), cudaMemcpyDeviceToDevice);
    return slab;
}

void slab_download(slab *slab, double *values)
{
    copy(slab, values, slab->current, points(slab), cudaMemcpyDeviceToHost);
}

device_work slab_destroy(slab *slab)
{
    for (int side = 0; side < SIDES; side++) {
        CHECK(cudaFreeHost(slab->edge[side]));
        CHECK(cudaFreeHost(slab->halo[side]));
    }
    CHECK(cudaFreeHost(slab->host_residual));
    CHECK(cudaFree(slab->residual));
    CHECK(cudaFree(slab->previous));
    CHECK(cudaFree(slab->current));
    device_work work = slab->work;
    delete slab;
    return work;
}

const double *slab_edge(slab *slab, side side)
{
    size_t row = side == ABOVE ? 1 : slab->rows;
    copy(slab, slab->edge[side], slab->current + row * slab->columns, slab->columns, cudaMemcpyDeviceToHost);
    return slab->edge[side];
}

double *slab_halo(slab *slab, side side)
{
    return slab->halo[side];
}

void slab_commit_halo(slab *slab, side side)
{
    size_t row = side == ABOVE ? 0 : slab->rows + 1;
    copy(slab, slab->current + row * slab->columns, slab->halo[side], slab->columns, cudaMemcpyHostToDevice);
}

void slab_step(slab *slab)
{
    dim3 tile(TILE_COLUMNS, TILE_ROWS);
    dim3 tiles((slab->columns - 2 + tile.x - 1) / tile.x, (slab->rows + tile.y - 1) / tile.y);
    jacobi_stencil<<<tiles, tile>>>(slab->current, slab->previous, slab->rows, slab->columns);
    CHECK(cudaGetLastError());
    slab->work.launches++;
    std::swap(slab->current, slab->previous);
}

double slab_residual(slab *slab)
{
    CHECK(cudaMemset(slab->residual, 0, sizeof(double)));
    slab->work.memsets++;
    jacobi_residual<<<RESIDUAL_BLOCKS, RESIDUAL_THREADS>>>(slab->current + slab->columns,
                                                           slab->previous + slab->columns,
                                                           slab->rows * slab->columns, slab->residual);
    CHECK(cudaGetLastError());
    slab->work.launches++;
    copy(slab, slab->host_residual, slab->residual, 1, cudaMemcpyDeviceToHost);
    return *slab->host_residual;
}
