#include "tracer/cuda/injection.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/cuda/activity.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

static bool has_rival;

void reef_cuda_prepare(void)
{
    Dl_info self;
    char *path = dladdr(&has_rival, &self) ? realpath(self.dli_fname, NULL) : NULL;
    const char *present = getenv(INJECTION_VARIABLE);
    has_rival = present && present[0] && !strstr(present, "libreeftrace");
    if (path && !has_rival)
        setenv(INJECTION_VARIABLE, path, 1);
    free(path);
}

void reef_cuda_process_ends(void)
{
    if (has_rival && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        reef_note_unavailable("gpu_unavailable",
                              "GPU work is not traced: another tool has set " INJECTION_VARIABLE);
}

REEF_EXPORT int InitializeInjection(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started) || !reef_process_engage(0))
        return 1;
#ifdef REEF_CUPTI_FOLDER
    reef_activity_start();
#else
    reef_note_unavailable("gpu_unavailable",
                          "GPU work is not traced: reeftrace was built without the CUDA toolkit");
#endif
    return 1;
}
