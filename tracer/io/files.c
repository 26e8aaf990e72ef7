// The kernel is asked at every call, because descriptors change in too many ways that no wrapper sees.
#include "tracer/io/files.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"

enum {
    MOST_FILES = 10000,
    SIZE_FOR_EACH_FILE = 4000,
    PATH_SLOTS = 16384,
    DESCRIPTOR_SLOTS = 1024,
    ID_BITS = 24,
    UNTRACED_ID = (1 << ID_BITS) - 1,
};

static const char others[] = "(other files)";

// A slot holds the upper bits of an identity above a file's id, so that one load reads both.
static _Atomic uint64_t by_descriptor[DESCRIPTOR_SLOTS];
static pid_t traced_pid;

// Guarded by the lock.
static struct path {
    uint64_t hash;
    uint32_t id;
} by_path[PATH_SLOTS];
static uint32_t path_count;
static uint32_t id_count;

void reef_files_start(void)
{
    if (path_count > 0)
        memset(by_path, 0, sizeof by_path);
    for (int i = 0; traced_pid && i < DESCRIPTOR_SLOTS; i++)
        by_descriptor[i] = 0;
    path_count = id_count = 0;
    traced_pid = getpid();
}

uint32_t reef_new_file_id(void)
{
    return id_count++;
}

// Where fstat would ask the server of a network file system, this does not.
static bool describe(int descriptor, struct statx *facts)
{
    if (statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, facts) == 0)
        return true;
    // Older container runtimes forbid statx.
    struct stat plain;
    if (errno == EBADF || fstat(descriptor, &plain) != 0)
        return false;
    *facts = (struct statx){.stx_mode = (uint16_t)plain.st_mode,
                            .stx_ino = plain.st_ino,
                            .stx_dev_minor = (uint32_t)plain.st_dev};
    return true;
}

uint64_t reef_file_identity(int descriptor)
{
    struct statx facts;
    // A child of vfork or of a raw clone shares our buffers, and gets no fork handler.
    if (!traced_pid || descriptor < 0 || !describe(descriptor, &facts) || !S_ISREG(facts.stx_mode) ||
        getpid() != traced_pid)
        return 0;
    uint64_t parts[] = {facts.stx_ino, facts.stx_dev_major, facts.stx_dev_minor};
    return reef_hash(parts, sizeof parts) | 1ULL << ID_BITS;
}

static void read_path(int descriptor, char *path, size_t size)
{
    char link[32] = "/proc/thread-self/fd/";
    char *last = link + strlen(link);
    for (int rest = descriptor; rest >= 10; rest /= 10)
        last++;
    for (int rest = descriptor; *last == 0; rest /= 10)
        *last-- = (char)('0' + rest % 10);
    ssize_t length = readlink(link, path, size - 1);
    path[length < 0 ? 0 : length] = 0;
}

static bool belongs_to_kernel(const char *path)
{
    return (path[0] && path[0] != '/') || strncmp(path, "/proc/", strlen("/proc/")) == 0 ||
           strncmp(path, "/sys/", strlen("/sys/")) == 0;
}

bool reef_file_is_the_kernels(int descriptor)
{
    char start[8];
    read_path(descriptor, start, sizeof start);
    return belongs_to_kernel(start);
}

// Within --max-size, paths must leave room for the definitions of communicators and threads.
static bool has_room_for_path(void)
{
    uint64_t limit = reef_settings.max_size;
    return path_count < MOST_FILES && (limit == 0 || path_count < limit / SIZE_FOR_EACH_FILE);
}

static struct path *slot_of(const char *path)
{
    uint64_t hash = reef_hash(path, strlen(path)) | 1ULL << 63;
    size_t slot = hash % PATH_SLOTS;
    while (by_path[slot].hash && by_path[slot].hash != hash)
        slot = (slot + 1) % PATH_SLOTS;
    if (!by_path[slot].hash && (has_room_for_path() || path == others)) {
        by_path[slot] = (struct path){hash, REEF_NONE};
        path_count++;
    }
    return &by_path[slot];
}

static uint32_t define(int descriptor)
{
    static char path[PATH_MAX];
    read_path(descriptor, path, sizeof path);
    if (belongs_to_kernel(path))
        return UNTRACED_ID;
    size_t length = strlen(path);
    char *suffix = path + (length > strlen(DELETED_SUFFIX) ? length - strlen(DELETED_SUFFIX) : 0);
    if (strcmp(suffix, DELETED_SUFFIX) == 0)
        *suffix = 0;

    const char *name = path[0] ? path : others;
    struct path *known = slot_of(name);
    if (!known->hash)
        known = slot_of(name = others);
    reef_count_loss(REEF_LOSS_FILES_MERGED, name == others);
    if (known->id == REEF_NONE) {
        known->id = reef_new_file_id();
        reef_define(REEF_DEFINE_POSIX_FILE, REEF_NUMBERS(known->id), REEF_TEXTS(name));
    }
    return known->id;
}

bool reef_file_find(int descriptor, uint64_t identity, uint32_t *id)
{
    _Atomic uint64_t *slot = &by_descriptor[descriptor % DESCRIPTOR_SLOTS];
    uint64_t known = atomic_load_explicit(slot, memory_order_acquire);
    if (known >> ID_BITS != identity >> ID_BITS) {
        if (!reef_lock_patiently())
            return false;
        *slot = known = identity >> ID_BITS << ID_BITS | (define(descriptor) & UNTRACED_ID);
        reef_unlock();
    }
    *id = (known & UNTRACED_ID) == UNTRACED_ID ? REEF_NONE : known & UNTRACED_ID;
    return true;
}

// The next file on this descriptor may get the inode of this one, once that is deleted.
void reef_file_forget(int descriptor)
{
    if (descriptor >= 0)
        atomic_store_explicit(&by_descriptor[descriptor % DESCRIPTOR_SLOTS], 0, memory_order_relaxed);
}
