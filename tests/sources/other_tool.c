// Somebody else's tool, for OMPT and for Kokkos. It says what it is told of.
#include <stdint.h>
#include <stdio.h>

typedef void *lookup_function(const char *);

static void on_parallel_begin(void)
{
    fputs("tool saw a parallel region\n", stderr);
}

static int initialize(lookup_function *lookup)
{
    enum { ON_PARALLEL_BEGIN = 3 };
    ((int (*)(int, void (*)(void)))lookup("ompt_set_callback"))(ON_PARALLEL_BEGIN, on_parallel_begin);
    return 1;
}

static void finalize(void)
{
}

void *ompt_start_tool(void)
{
    static void *tool[] = {initialize, finalize, NULL};
    return tool;
}

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *handle)
{
    *handle = device;
    fprintf(stderr, "tool saw %s\n", name);
}

void kokkosp_begin_parallel_reduce(const char *name, uint32_t device, uint64_t *handle)
{
    kokkosp_begin_parallel_for(name, device, handle);
}
