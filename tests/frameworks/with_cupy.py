"""Heat diffusion, FFTs and matrix products in CuPy. With --profile it prints what torch.profiler saw of them."""

import json
import sys

import cupy
import cupyx
import numpy

EDGE = 4096
STEPS = 2000

diffuse = cupy.RawKernel("""
extern "C" __global__ void diffuse(const float *in, float *out, int edge)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, at = blockIdx.y * edge + x;
    if (x > 0 && x < edge - 1 && blockIdx.y > 0 && blockIdx.y < edge - 1)
        out[at] = (in[at - 1] + in[at + 1] + in[at - edge] + in[at + edge]) / 4;
}""", "diffuse")


def work():
    old = cupy.asarray(numpy.ones((EDGE, EDGE), numpy.float32))
    new = old.copy()
    with cupyx.profiler.time_range("diffusion"):
        for _ in range(STEPS):
            diffuse((EDGE // 256, EDGE), (256,), (old, new, numpy.int32(EDGE)))
            old, new = new, old
    with cupy.cuda.Stream():
        for _ in range(100):
            spectrum = cupy.fft.rfft2(old @ new)
        total = float(abs(spectrum).sum())
    old.get()
    return total


if __name__ == "__main__":
    if "--profile" in sys.argv:
        from with_torch import profile
        print(json.dumps(profile(work)))
    else:
        print(work())
