// Somebody else's preloaded allocator. Like jemalloc, it starts a thread from within its first call.
// It never reuses memory, and aborts if it is handed a block that is not its own.
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ALIGNMENT = 16 };

static char arena[512 << 20];
static atomic_size_t used;

static void *do_nothing(void *unused)
{
    return unused;
}

static void *allocate(size_t alignment, size_t size)
{
    static atomic_flag has_thread = ATOMIC_FLAG_INIT;
    pthread_t thread;
    if (!atomic_flag_test_and_set(&has_thread) && pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_detach(thread);

    alignment = alignment < ALIGNMENT ? ALIGNMENT : alignment;
    size_t room = sizeof size + alignment + size;
    size_t start = atomic_fetch_add(&used, room);
    if (start + room > sizeof arena)
        return NULL;
    char *block = arena + start + sizeof size;
    block += -(uintptr_t)block % alignment;
    memcpy(block - sizeof size, &size, sizeof size);
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
size_t malloc_usable_size(void *block)
{
    if (block && (uintptr_t)block - (uintptr_t)arena >= sizeof arena)
        abort();
    return block ? ((size_t *)block)[-1] : 0;
}

void *malloc(size_t size)
{
    return allocate(ALIGNMENT, size);
}

void *calloc(size_t count, size_t size)
{
    return allocate(ALIGNMENT, count * size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = malloc_usable_size(old);
    void *block = allocate(ALIGNMENT, size);
    return block && old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

void *memalign(size_t alignment, size_t size)
{
    return allocate(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = allocate(alignment, size);
    return *block ? 0 : ENOMEM;
}

void free(void *block)
{
    malloc_usable_size(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
