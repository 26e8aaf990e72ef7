// For the custom allocator, which zstd has had since 0.7.
#define ZSTD_STATIC_LINKING_ONLY
#include "archive/pages.h"

#include <sys/mman.h>

// A mapping begins with its size. This keeps what follows aligned.
enum { LEAD = 64 };

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    size_t *mapping = mmap(NULL, LEAD + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    *mapping = LEAD + size;
    return (char *)mapping + LEAD;
}

static void release(void *unused, void *memory)
{
    (void)unused;
    size_t *mapping = (size_t *)memory - LEAD / sizeof *mapping;
    munmap(mapping, *mapping);
}

ZSTD_CCtx *reef_zstd_context_in_pages(void)
{
    return ZSTD_createCCtx_advanced((ZSTD_customMem){allocate, release, NULL});
}

size_t reef_zstd_compress_in_pages(void *out, size_t room, const void *data, size_t size)
{
    ZSTD_CCtx *context = reef_zstd_context_in_pages();
    size_t stored = context ? ZSTD_compressCCtx(context, out, room, data, size, 1) : (size_t)-1;
    ZSTD_freeCCtx(context);
    return stored;
}
