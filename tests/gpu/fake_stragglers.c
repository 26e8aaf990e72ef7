// One rank on two fake GPUs: fake-stragglers KERNEL FIRST_MS SECOND_MS [HICCUP_MS]
// Each GPU runs the kernel ten times, for that long. The hiccup lengthens one launch on the second.
#include "fake_gpu.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    fake_gpu_start(0);
    for (unsigned device = 0; device < 2; device++) {
        fake_gpu_select(device, 1);
        for (int i = 0; i < 10; i++) {
            double hiccup_ms = argc > 4 && device == 1 && i == 5 ? strtod(argv[4], NULL) : 0;
            fake_gpu_launch(argv[1], 0, strtod(argv[2 + device], NULL) + hiccup_ms);
        }
        fake_gpu_synchronize();
    }
    return 0;
}
