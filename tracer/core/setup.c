#include "tracer/core/setup.h"

#include "archive/identity.h"
#include "common/launcher.h"
#include "tracer/core/facts.h"
#include "tracer/core/lookup.h"
#include "tracer/core/process.h"
#include "tracer/core/store.h"
#include "tracer/core/variables.h"
#include "tracer/cpu/loaded.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

// What is the same in all ranks is left to the first, since it takes room and calls to the file system.
static bool speaks_for_job;
static uint32_t described_epoch;

// Not from /proc/cpuinfo: reading that can interrupt every core.
static void add_processor(void)
{
#ifdef __x86_64__
    uint32_t words[13] = {0};
    for (size_t leaf = 0; leaf < 3; leaf++)
        __cpuid(0x80000002 + leaf, words[4 * leaf], words[4 * leaf + 1], words[4 * leaf + 2],
                words[4 * leaf + 3]);
    const char *model = (const char *)words;
#else
    char model[32];
    reef_read_small_file("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", model, sizeof model);
#endif
    reef_fact_add(REEF_FACT_HARDWARE, "CPU=%s", model);
    char online[64];
    if (reef_read_small_file("/sys/devices/system/cpu/online", online, sizeof online))
        reef_fact_add(REEF_FACT_HARDWARE, "host's CPUs=%s", online);
}

static void add_versions(void)
{
    static struct reef_image image;
    static struct reef_image_file file;
    struct utsname system;
    if (uname(&system) == 0)
        reef_fact_add(REEF_FACT_SOFTWARE, "Linux=%s", system.release);
    if (reef_find_image(getauxval(AT_ENTRY), &image, &file) && file.build_id[0])
        reef_fact_add(REEF_FACT_SOFTWARE, "build id=%.12s", file.build_id);
}

static void add_binding(void)
{
    enum { MOST_CPUS = 8192 };
    static cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(getpid(), sizeof set, set) != 0)
        return;
    char list[256] = "";
    for (size_t first = 0, last = 0; first < MOST_CPUS; first = ++last) {
        if (!CPU_ISSET_S(first, sizeof set, set))
            continue;
        while (CPU_ISSET_S(last + 1, sizeof set, set))
            last++;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, last > first ? "%s%zu-%zu" : "%s%zu", used ? "," : "",
                 first, last);
    }
    reef_fact_add(REEF_FACT_BINDING, "CPUs=%s", list);
}

void reef_setup_record(void)
{
    if (described_epoch != reef_trace_epoch) {
        described_epoch = reef_trace_epoch;
        uint32_t rank = reef_launch_detect().rank;
        speaks_for_job = rank == 0 || rank == UINT32_MAX || reef_settings.ranks;
        add_processor();
        if (speaks_for_job)
            add_versions();
    }
    add_binding();
    for (char **entry = environ; entry && *entry; entry++)
        if (reef_variable_is_setting(*entry))
            reef_fact_add(REEF_FACT_SETTING, "%s", *entry);
    reef_facts_write();
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// A program may load a hundred of the system's libraries, few of which bear on its speed.
static bool bears_on_speed(const char *name)
{
    static const char *const parts[] = {
        "libc.so",   "libmpi.so", "libmpich.so", "libucp.", "libfabric.", "libcudart", "libcudnn.",
        "libcufft",  "libcus",    "libnccl",     "omp.so",  "omp5.so",    "blas",      "lapack",
        "libmkl_rt", "fftw",      "hdf5",        "malloc",  "kokkoscore", "petsc",
    };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

// Device files show all of the node's GPUs but those that a scheduler or a container keeps from this job.
static void count_gpus(void)
{
    enum { MOST_GPUS = 32 };
    static bool has_counted;
    if (has_counted)
        return;
    has_counted = true;
    uint32_t count = 0;
    for (int number = 0; number < MOST_GPUS; number++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/nvidia%d", number);
        count += access(path, R_OK | W_OK) == 0;
    }
    reef_define(REEF_DEFINE_GPU_COUNTS, REEF_NUMBERS(count, 0), REEF_NO_TEXTS);
}

static void add_library(const char *path)
{
    const char *name = basename(path);
    const char *suffix = strstr(name, ".so");
    bool is_driver = starts_with(name, "libcuda.so");
    bool is_systems = starts_with(path, "/lib") || starts_with(path, "/usr/lib");
    bool is_wanted = speaks_for_job && suffix && starts_with(name, "lib") &&
                     !starts_with(name, "libreeftrace") && (!is_systems || bears_on_speed(name));
    // The name of the file behind the links has the whole version.
    char file[PATH_MAX];
    if (!(is_driver || is_wanted) || !realpath(path, file))
        return;
    reef_lock();
    if (is_driver)
        count_gpus();
    if (is_driver && starts_with(basename(file), "libcuda.so."))
        reef_fact_add(REEF_FACT_SOFTWARE, "GPU driver=%s", basename(file) + strlen("libcuda.so."));
    else
        reef_fact_add(REEF_FACT_LIBRARY, "%.*s=%s", (int)(suffix - name), name,
                      is_systems ? basename(file) : file);
    reef_unlock();
}

void reef_setup_record_libraries(void)
{
    int saved_errno = errno;
    reef_for_each_loaded(add_library);
    reef_lock();
    reef_facts_write();
    reef_unlock();
    errno = saved_errno;
}

void reef_setup_record_mpi(int (*get_version)(char *text, int *length))
{
    enum { MPICH_MAX_LIBRARY_VERSION = 8192 };
    static char version[MPICH_MAX_LIBRARY_VERSION];
    bool has_version = speaks_for_job && get_version && get_version(version, &(int){0}) == 0;
    reef_lock();
    add_binding();
    // The rest tells how the library was built.
    if (has_version)
        reef_fact_add(REEF_FACT_SOFTWARE, "MPI=%.*s", (int)strcspn(version, ",\n"), version);
    reef_unlock();
    reef_setup_record_libraries();
}
