#include "tracer/cuda/library.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"

#include <dlfcn.h>
#include <string.h>

// Records carry no version. From CUDA 12.0 to 13.x, the fields that we read have stayed where they are.
enum { OLDEST_VERSION = 18, FIRST_UNKNOWN_VERSION = 140000 };

struct reef_cupti reef_cupti;

static void *open_library(void)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    enum { NAMES = sizeof names / sizeof *names, PRIVATE = RTLD_NOW | RTLD_LOCAL };
    if (reef_settings.cupti)
        return dlopen(reef_settings.cupti, PRIVATE);
    // Two copies of CUPTI in one process would fight over the driver, so the program's own comes first.
    void *library = NULL;
    for (size_t i = 0; i < NAMES && !library; i++)
        library = dlopen(names[i], PRIVATE | RTLD_NOLOAD);
    if (!library)
        library = dlopen(CUPTI_API_VERSION >= 130000 ? REEF_CUPTI_FOLDER "/libcupti.so.13"
                                                     : REEF_CUPTI_FOLDER "/libcupti.so.12",
                         PRIVATE);
    for (size_t i = 0; i < NAMES && !library; i++)
        library = dlopen(names[i], PRIVATE);
    return library;
}

bool reef_cupti_load(void)
{
    void *library = open_library();
    if (!library) {
        reef_note_unavailable("gpu_unavailable",
                              "GPU work is not traced: %s; name CUPTI's library with --cupti", dlerror());
        return false;
    }
    const char *missing = NULL;
#define X(name) missing = (reef_cupti.name = dlsym(library, "cupti" #name)) ? missing : "cupti" #name
    REEF_CUPTI_FUNCTIONS(X);
#undef X
    uint32_t version = 0;
    if (reef_cupti.GetVersion)
        reef_cupti.GetVersion(&version);
    if (version < OLDEST_VERSION || version >= FIRST_UNKNOWN_VERSION)
        reef_note_unavailable(
            "gpu_unavailable",
            "GPU work is not traced: CUPTI's version is %u, but only those of CUDA 12 and 13 are known",
            version);
    else if (missing)
        reef_note_unavailable("gpu_unavailable", "GPU work is not traced: CUPTI lacks %s", missing);
    else
        reef_cupti.version = version;
    return reef_cupti.version != 0;
}

const char *reef_cupti_error(CUptiResult result)
{
    const char *name = "an unknown error";
    reef_cupti.GetResultString(result, &name);
    return name;
}
