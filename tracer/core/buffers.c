#include "tracer/core/buffers.h"

#include "archive/identity.h"
#include "tracer/core/claim.h"
#include "tracer/core/loss.h"
#include "tracer/core/mirror.h"
#include "tracer/core/process.h"
#include "tracer/core/reentry.h"
#include "tracer/core/status.h"
#include "tracer/core/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define ZFS_MAGIC 0x2fc12fc1
#define MIRROR_INTERVAL_NS 2000000000ULL

static struct buffers {
    struct reef_output in_trace;
    struct reef_output on_node;
    struct reef_output *mapped; // one of the two, or NULL for plain memory
    struct reef_live_page *page;
    struct reef_live_page unmapped_page;
    struct reef_buffer *_Atomic all;
    uint32_t slots;
    struct reef_mirror mirror;
    uint64_t mirror_due_ns;
    atomic_bool is_mirroring;
    atomic_bool is_open;
} buffers;

// Shared mappings are slow on network and parallel file systems, and unsafe on some.
static bool is_local(struct reef_output *output)
{
    static const unsigned long local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC,
        F2FS_SUPER_MAGIC, RAMFS_MAGIC,     ZFS_MAGIC,   BTRFS_SUPER_MAGIC};
    struct statfs info;
    if (fstatfs(reef_output_descriptor(output), &info) != 0)
        return false;
    for (size_t i = 0; i < sizeof local / sizeof *local; i++)
        if ((unsigned long)info.f_type == local[i])
            return true;
    return false;
}

// The space is reserved first: touching a mapped hole on a full disk raises SIGBUS.
static void *map_part(struct reef_output *output, uint64_t offset, size_t size)
{
    int descriptor = output && reef_size_is_allowed(offset + size) ? reef_output_descriptor(output) : -1;
    if (descriptor < 0 || posix_fallocate(descriptor, (off_t)offset, (off_t)size) != 0)
        return NULL;
    size_t lead = offset % (uint64_t)sysconf(_SC_PAGESIZE);
    char *start =
        mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)(offset - lead));
    return start == MAP_FAILED ? NULL : start + lead;
}

static struct reef_output *create_on_node(void)
{
    const char *folder = reef_settings.buffer_folder;
    char name[HOST_NAME_MAX + 64] = "";
    char path[PATH_MAX];
    // The name stays the same across exec, so that the next program clears away this one's file.
    gethostname(name, HOST_NAME_MAX);
    snprintf(name + strlen(name), sizeof name - strlen(name), "-%d-%" PRIx64 REEF_LIVE_SUFFIX, getpid(),
             reef_process_facts((uint32_t)getpid()).start);
    if (reef_make_folders(folder) && reef_join_path(path, folder, name)) {
        unlink(path);
        if (reef_output_create(&buffers.on_node, path, ""))
            return &buffers.on_node;
    }
    reef_warn_once("%s: cannot hold the buffers: %s; they stay in memory", folder, strerror(errno));
    return NULL;
}

static bool is_mirrored(void)
{
    return buffers.mapped != &buffers.in_trace;
}

void reef_buffers_open(const char *stem)
{
    buffers = (struct buffers){0};
    bool created = reef_output_create(&buffers.in_trace, stem, REEF_LIVE_SUFFIX);
    if (reef_settings.buffer_folder)
        buffers.mapped = create_on_node();
    else if (created && is_local(&buffers.in_trace))
        buffers.mapped = &buffers.in_trace;

    buffers.page = map_part(buffers.mapped, 0, REEF_LIVE_PAGE_SIZE);
    if (!buffers.page) {
        buffers.page = &buffers.unmapped_page;
        buffers.mapped = NULL;
    }
    buffers.is_open = true;
    reef_store_reserve(is_mirrored() ? REEF_MIRROR_ROOM_FOR_PAGE : REEF_LIVE_PAGE_SIZE);
    if (is_mirrored())
        reef_status_reach(REEF_STAGE_MIRRORED);
}

struct reef_pending *reef_buffers_pending_definitions(void)
{
    return buffers.is_open && buffers.in_trace.path[0] ? &buffers.page->definitions : NULL;
}

bool reef_buffers_add(struct reef_buffer *buffer)
{
    *buffer = (struct reef_buffer){.next = buffers.all, .slot = buffers.slots};
    if (buffers.is_open && reef_store_reserve(is_mirrored() ? REEF_MIRROR_ROOM_FOR_BLOCK : REEF_BLOCK_SIZE)) {
        buffer->block = map_part(buffers.mapped, reef_live_block_offset(buffer->slot), REEF_BLOCK_SIZE);
        buffer->shadow = is_mirrored() ? reef_shadow_new() : NULL;
        buffer->is_in_live_file = is_mirrored() ? buffer->shadow != NULL : buffer->block != NULL;
        buffers.slots += buffer->is_in_live_file;
    }
    reef_count_loss(REEF_LOSS_BUFFER_IN_MEMORY, !buffer->is_in_live_file);
    if (!buffer->block) {
        void *memory =
            mmap(NULL, REEF_BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return false;
        buffer->block = memory;
    }
    buffers.all = buffer;
    return true;
}

void reef_buffers_store_status(const struct reef_status *status)
{
    if (buffers.is_open)
        reef_live_store_status(&buffers.page->status, status);
}

// A signal handler may have interrupted the holder, so the wait has an end.
static bool take_turn(void)
{
    for (int tries = 0; tries < 100000; tries++) {
        if (!atomic_exchange(&buffers.is_mirroring, true))
            return true;
        sched_yield();
    }
    return false;
}

static void mirror(bool compresses)
{
    if (!is_mirrored() || !take_turn())
        return;
    int saved_errno = errno;
    if (buffers.is_open &&
        !reef_mirror_write(&buffers.mirror, &buffers.in_trace, buffers.page, buffers.all, compresses))
        reef_count_loss_later(REEF_LOSS_COPY_FAILED, 1);
    errno = saved_errno;
    buffers.is_mirroring = false;
}

uint64_t reef_buffers_follow_clock(uint64_t now_ns)
{
    if (!is_mirrored())
        return UINT64_MAX;
    if (now_ns < buffers.mirror_due_ns)
        return buffers.mirror_due_ns;
    reef_lock();
    bool is_first = buffers.mirror_due_ns == 0;
    buffers.mirror_due_ns = now_ns + MIRROR_INTERVAL_NS;
    // Else every copy would carry them. At the start, more are sure to follow.
    if (!is_first)
        reef_store_flush_definitions();
    reef_unlock();
    reef_status_publish();
    mirror(!is_first && !reef_is_on_small_stack());
    return buffers.mirror_due_ns;
}

void reef_buffers_leave_node(void)
{
    mirror(false);
    if (buffers.on_node.path[0])
        unlink(buffers.on_node.path);
}

void reef_buffers_close(bool delete_files)
{
    buffers.is_open = false;
    if (delete_files && take_turn()) {
        reef_output_delete(&buffers.in_trace);
        reef_output_delete(&buffers.on_node);
        buffers.is_mirroring = false;
    }
    reef_output_close(&buffers.in_trace);
    reef_output_close(&buffers.on_node);
}

void reef_buffer_disown(struct reef_buffer *buffer)
{
    size_t lead = (uintptr_t)buffer->block % (uintptr_t)sysconf(_SC_PAGESIZE);
    void *start = (char *)buffer->block - lead;
    if (mmap(start, lead + REEF_BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) == MAP_FAILED)
        reef_warn_once("a forked child still shares its parent's buffer: %s", strerror(errno));
}
