// Stands in for libcuda.so.1, with the calls that the probe of `reeftrace doctor` makes.
// FAKE_DRIVER_INIT is what cuInit answers, and FAKE_DRIVER_HIDES keeps the kernel from CUPTI.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): the signatures are CUDA's
#include "tests/gpu/fake_gpu.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_traced;
static const char *source;

#define DEFINE(name, effect, ...) \
    CUresult name(__VA_ARGS__)    \
    {                             \
        effect;                   \
        return CUDA_SUCCESS;      \
    }
DEFINE(cuGetErrorName, *pStr = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_OTHER",
       CUresult error, const char **pStr)
DEFINE(cuDriverGetVersion, *driverVersion = 12040, int *driverVersion)
DEFINE(cuDeviceGetCount, *count = 2, int *count)
DEFINE(cuDeviceGet, *device = ordinal, CUdevice *device, int ordinal)
DEFINE(cuDeviceGetName, snprintf(name, (size_t)len, "Fake"), char *name, int len, CUdevice dev)
DEFINE(cuDevicePrimaryCtxRetain, *pctx = (CUcontext)1, CUcontext *pctx, CUdevice dev)
DEFINE(cuCtxSetCurrent, , CUcontext ctx)
DEFINE(cuModuleLoadData, source = image, CUmodule *module, const void *image)
DEFINE(cuModuleGetFunction, *hfunc = strstr(source, name) ? (CUfunction)name : NULL, CUfunction *hfunc,
       CUmodule hmod, const char *name)
DEFINE(cuMemAlloc, *dptr = (uintptr_t)fake_gpu_allocate(is_traced ? FAKE_DEVICE : FAKE_PAGEABLE, bytesize),
       CUdeviceptr *dptr, size_t bytesize)
DEFINE(cuMemAllocManaged,
       *dptr = (uintptr_t)fake_gpu_allocate(is_traced ? FAKE_MANAGED : FAKE_PAGEABLE, bytesize),
       CUdeviceptr *dptr, size_t bytesize, unsigned flags)
DEFINE(cuMemcpyHtoD,
       if (is_traced) fake_gpu_copy((void *)dstDevice, FAKE_DEVICE, srcHost, FAKE_PAGEABLE, ByteCount),
       CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
DEFINE(cuCtxSynchronize, if (is_traced) fake_gpu_synchronize(), void)

CUresult cuInit(unsigned Flags)
{
    const char *answer = getenv("FAKE_DRIVER_INIT");
    is_traced = !answer && fake_gpu_try_start(0);
    return answer ? (CUresult)strtol(answer, NULL, 10) : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void **kernelParams, void **extra)
{
    if (!f || gridDimX * gridDimY * gridDimZ * blockDimX * blockDimY * blockDimZ == 0 || sharedMemBytes ||
        hStream || kernelParams || extra)
        return CUDA_ERROR_INVALID_VALUE;
    if (is_traced && !getenv("FAKE_DRIVER_HIDES"))
        fake_gpu_launch((const char *)f, 0, 1);
    return CUDA_SUCCESS;
}
// NOLINTEND(misc-unused-parameters)
