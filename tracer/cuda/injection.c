#include "tracer/cuda/injection.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/setup.h"
#include "tracer/core/status.h"
#include "tracer/cuda/activity.h"
#include "tracer/cuda/flush.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"

static bool has_cuda_rival;

// False if another tool has the variable.
static bool claim(const char *variable, const char *path)
{
    const char *present = getenv(variable);
    if (present && present[0] && !strstr(present, "libreeftrace"))
        return false;
    if (path)
        setenv(variable, path, 1);
    return true;
}

void reef_cuda_prepare(void)
{
    Dl_info self;
    char resolved[PATH_MAX];
    const char *path = dladdr(&has_cuda_rival, &self) ? realpath(self.dli_fname, resolved) : NULL;
    has_cuda_rival = reef_settings.gpu != REEF_GPU_OFF && !claim(CUDA_VARIABLE, path);
    if (!claim(NVTX_VARIABLE, path))
        reef_note_unseen("nvtx_unavailable",
                         "NVTX ranges are not traced: another tool has set " NVTX_VARIABLE);
}

void reef_cuda_process_ends(void)
{
    if (has_cuda_rival && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
        reef_note_unavailable("gpu_unavailable",
                              "GPU work is not traced: another tool has set " CUDA_VARIABLE);
}

void reef_cuda_process_dies(bool by_signal)
{
#ifdef REEF_CUPTI_FOLDER
    // A signal stops the job in the middle of its work, so some is still lost.
    if (reef_flush_before_death() && !by_signal)
        reef_status_reach(REEF_STAGE_GPU_FLUSHED);
#else
    (void)by_signal;
#endif
}

REEF_EXPORT int InitializeInjection(void)
{
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&started) || !reef_process_engage(0) || reef_settings.gpu == REEF_GPU_OFF)
        return 1;
#ifdef REEF_CUPTI_FOLDER
    reef_activity_start();
#else
    reef_note_unavailable("gpu_unavailable",
                          "GPU work is not traced: reeftrace was built without the CUDA toolkit");
#endif
    reef_setup_record_libraries();
    return 1;
}
