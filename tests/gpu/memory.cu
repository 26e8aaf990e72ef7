// Allocations of every kind, copies of every shape, and migrations. ../gpu_answers.py has their sizes.
#include "common.cuh"

#include <vector>

static const size_t MIB = 1 << 20;

static __global__ void touch(char *memory, size_t bytes)
{
    for (size_t i = threadIdx.x * 4096; i < bytes; i += blockDim.x * 4096)
        memory[i]++;
}

static void shapes(cudaStream_t stream)
{
    std::vector<char> pageable(MIB);
    char *rows;
    char *device;
    char *pinned;
    size_t pitch;
    check(cudaMallocPitch(&rows, &pitch, 100, 50));
    check(cudaMalloc(&device, 3 * MIB));
    check(cudaMallocHost(&pinned, MIB));
    done["pitched"] = static_cast<long>(50 * pitch);
    check(cudaMemcpy2D(rows, pitch, pageable.data(), 128, 100, 50, cudaMemcpyHostToDevice));
    cudaMemcpy3DParms block = {};
    block.srcPtr = make_cudaPitchedPtr(device, 128, 64, 8);
    block.srcPos = make_cudaPos(16, 1, 1);
    block.dstPtr = make_cudaPitchedPtr(pinned, 64, 64, 8);
    block.extent = make_cudaExtent(64, 4, 3);
    block.kind = cudaMemcpyDeviceToHost;
    check(cudaMemcpy3DAsync(&block, stream));
    check(cudaMemcpyPeer(device, 0, rows, 0, 77));
#if CUDART_VERSION >= 13000
    void *to[] = {device, device + 4096, device + 8192};
    const void *from[] = {pinned, pinned + 4096, pinned + 8192};
    size_t sizes[] = {10, 20, 30};
    size_t first = 0;
    cudaMemcpyAttributes order = {};
    order.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    check(cudaMemcpyBatchAsync(to, from, sizes, 3, &order, &first, 1, stream));
#else
    for (size_t size : {10, 20, 30})
        check(cudaMemcpyAsync(device, pinned, size, cudaMemcpyDefault, stream));
#endif
    check(cudaStreamSynchronize(stream));
    check(cudaHostRegister(pageable.data(), 8192, 0));
    check(cudaHostUnregister(pageable.data()));
    check(cudaFree(device));
    check(cudaFreeHost(pinned));
}

static void pools_and_arrays(cudaStream_t stream)
{
    for (int i = 0; i < 4; i++) {
        void *pooled;
        check(cudaMallocAsync(&pooled, 5 * MIB, stream));
        check(cudaFreeAsync(pooled, stream));
    }
    cudaMemPool_t pool;
    unsigned long long reserved;
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &reserved));
    done["pool"] = static_cast<long>(reserved);
    check(cudaStreamSynchronize(stream));
    cudaArray_t array;
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    check(cudaMallocArray(&array, &floats, 64, 64));
    check(cudaFreeArray(array));
}

static void mapped()
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUdeviceptr range;
    check(DRIVER(cuMemAddressReserve)(&range, 8 * MIB, 0, 0, 0));
    for (size_t offset : {0 * MIB, 4 * MIB}) {
        CUmemGenericAllocationHandle handle;
        check(DRIVER(cuMemCreate)(&handle, 4 * MIB, &properties, 0));
        check(DRIVER(cuMemMap)(range + offset, 4 * MIB, 0, handle, 0));
        check(DRIVER(cuMemRelease)(handle));
    }
    check(DRIVER(cuMemUnmap)(range, 8 * MIB));
}

// One buffer goes to the device and back once, and the other five times.
static void migrations()
{
    for (int trips : {1, 5}) {
        const size_t bytes = trips == 1 ? 4 * MIB : 2 * MIB;
        char *memory;
        check(cudaMallocManaged(&memory, bytes));
        for (int trip = 0; trip <= trips; trip++) {
            for (size_t i = 0; i < bytes; i += 4096)
                memory[i]++;
            if (trip < trips)
                touch<<<1, 64>>>(memory, bytes);
            check(cudaDeviceSynchronize());
        }
    }
}

static void everything()
{
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    shapes(stream);
    pools_and_arrays(stream);
    mapped();
    migrations();
}

int main(int argc, char **argv)
{
    return play({{"everything", everything}}, argc, argv);
}
