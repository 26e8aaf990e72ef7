#include "archive/live_file.h"

#include "archive/frame_file.h"

#include <sys/mman.h>

// A block as the copies so far have left it. It takes no more memory than they gave it bytes.
struct patched_block {
    struct reef_patch latest;
    GByteArray *records;
    GByteArray *stamps;
};

struct replay {
    struct reef_live_file *live;
    GTree *blocks;    // by slot
    uint32_t applied; // the number of the last copy that went into them; 0 for none
    uint32_t newest;  // of all sound copies
};

static void free_patched_block(void *data)
{
    struct patched_block *block = data;
    g_byte_array_unref(block->records);
    g_byte_array_unref(block->stamps);
    g_free(block);
}

static int by_slot(const void *left, const void *right, void *unused)
{
    (void)unused;
    return (GPOINTER_TO_UINT(left) > GPOINTER_TO_UINT(right)) -
           (GPOINTER_TO_UINT(left) < GPOINTER_TO_UINT(right));
}

static void forget_blocks(struct replay *replay)
{
    g_clear_pointer(&replay->blocks, g_tree_unref);
    replay->blocks = g_tree_new_full(by_slot, NULL, NULL, free_patched_block);
}

static bool take(struct reef_bytes *bytes, void *out, size_t size)
{
    if (size > reef_bytes_left(bytes))
        return false;
    memcpy(out, bytes->at, size);
    bytes->at += size;
    return true;
}

static bool apply_patch(GTree *blocks, struct reef_bytes *bytes)
{
    struct reef_patch patch;
    if (!take(bytes, &patch, sizeof patch))
        return false;
    struct patched_block *block = g_tree_lookup(blocks, GUINT_TO_POINTER(patch.slot));
    if (!block) {
        block = g_new(struct patched_block, 1);
        *block = (struct patched_block){.records = g_byte_array_new(), .stamps = g_byte_array_new()};
        g_tree_insert(blocks, GUINT_TO_POINTER(patch.slot), block);
    }
    if (!reef_fill_fits(patch.fill) ||
        patch.kept_bytes > MIN(reef_fill_bytes(patch.fill), reef_fill_bytes(block->latest.fill)) ||
        patch.kept_stamps > MIN(reef_fill_stamps(patch.fill), reef_fill_stamps(block->latest.fill)))
        return false;
    guint record_bytes = reef_fill_bytes(patch.fill) - patch.kept_bytes;
    guint stamp_bytes = (reef_fill_stamps(patch.fill) - patch.kept_stamps) * sizeof(uint32_t);
    if (record_bytes + stamp_bytes > reef_bytes_left(bytes))
        return false;
    g_byte_array_set_size(block->records, patch.kept_bytes);
    g_byte_array_append(block->records, bytes->at, record_bytes);
    if (block->stamps->len > 0)
        g_byte_array_remove_range(block->stamps, 0,
                                  block->stamps->len - patch.kept_stamps * sizeof(uint32_t));
    g_byte_array_prepend(block->stamps, bytes->at + record_bytes, stamp_bytes);
    bytes->at += record_bytes + stamp_bytes;
    block->latest = patch;
    return true;
}

// Copies that follow each other do so in the file too. Around them lie the remains of older ones.
static void apply_copy(struct replay *replay, struct reef_bytes bytes)
{
    struct reef_copy_head head;
    if (!take(&bytes, &head, sizeof head))
        return;
    replay->newest = MAX(replay->newest, head.number);
    if (head.is_whole ? head.number <= replay->applied
                      : replay->applied == 0 || head.number != replay->applied + 1)
        return;
    if (head.is_whole)
        forget_blocks(replay);
    struct reef_pending *pending = &replay->live->definitions;
    bool is_sound = take(&bytes, pending, sizeof pending->fill) &&
                    reef_pending_size(pending) <= REEF_PENDING_ROOM &&
                    take(&bytes, pending->bytes, reef_pending_size(pending));
    while (is_sound && reef_bytes_left(&bytes) > 0)
        is_sound = apply_patch(replay->blocks, &bytes);
    replay->applied = is_sound ? head.number : 0;
    if (is_sound) {
        reef_live_load_status(&head.status, &replay->live->status);
    } else {
        pending->fill = 0;
        forget_blocks(replay);
    }
}

struct visit {
    reef_block_visitor *visit;
    void *context;
    struct reef_block block;
};

static gboolean visit_patched_block(void *slot, void *value, void *data)
{
    (void)slot;
    const struct patched_block *patched = value;
    const struct reef_patch *patch = &patched->latest;
    struct visit *visit = data;
    if (reef_fill_events(patch->fill) == 0 || patched->records->len == 0)
        return FALSE;
    visit->block = (struct reef_block){.committed = patch->fill,
                                       .tentative = patch->fill,
                                       .base_ticks = patch->base_ticks,
                                       .last_ticks = patch->last_ticks,
                                       .location = patch->location,
                                       .source = patch->source,
                                       .sequence = patch->sequence,
                                       .depth = patch->depth,
                                       .stated = patch->stated};
    memcpy(visit->block.data, patched->records->data, patched->records->len);
    if (patched->stamps->len > 0)
        memcpy(visit->block.data + REEF_BLOCK_DATA - patched->stamps->len, patched->stamps->data,
               patched->stamps->len);
    visit->visit(visit->context, &visit->block);
    return FALSE;
}

// Returns whether there was any copy to read.
static bool read_copies(struct reef_frame_file *file, ZSTD_DCtx *zstd, struct visit *visit,
                        struct reef_live_file *live)
{
    struct replay replay = {.live = live};
    forget_blocks(&replay);
    while (reef_frame_file_next(file)) {
        g_autofree uint8_t *payload =
            file->header.kind == REEF_FRAME_COPY ? reef_frame_file_expand(file, zstd) : NULL;
        if (payload)
            apply_copy(&replay, (struct reef_bytes){payload, payload + file->header.expanded_size, false});
        else
            file->next = file->offset + 1; // a later copy may have begun inside this one
    }
    g_tree_foreach(replay.blocks, visit_patched_block, visit);
    g_tree_unref(replay.blocks);
    live->is_damaged = replay.newest > replay.applied;
    return replay.applied > 0;
}

static bool read_mapped(const struct reef_frame_file *file, struct visit *visit, struct reef_live_file *live)
{
    uint8_t *bytes = mmap(NULL, file->size, PROT_READ, MAP_SHARED, file->descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    for (uint64_t slot = 0; reef_live_block_offset(slot + 1) <= file->size; slot++)
        if (reef_block_snapshot((const void *)(bytes + reef_live_block_offset(slot)), &visit->block))
            visit->visit(visit->context, &visit->block);
    reef_pending_snapshot(&((const struct reef_live_page *)bytes)->definitions, &live->definitions);
    munmap(bytes, file->size);
    return true;
}

bool reef_read_live_file(const char *stem, ZSTD_DCtx *zstd, reef_block_visitor *visit, void *context,
                         struct reef_live_file *live, GError **error)
{
    static const struct reef_live_status unwritten;
    *live = (struct reef_live_file){0};
    struct reef_frame_file file;
    if (!reef_frame_file_open(&file, stem, REEF_LIVE_SUFFIX, error))
        return false;
    struct reef_live_status status = {0};
    if (file.size > 0)
        reef_frame_file_read(&file, 0, &status, MIN(sizeof status, file.size));
    bool is_read = true;
    if (memcmp(&status, &unwritten, sizeof status) != 0) {
        g_autofree struct visit *each = g_new(struct visit, 1);
        each->visit = visit;
        each->context = context;
        if (file.size >= REEF_LIVE_PAGE_SIZE && reef_live_load_status(&status, &live->status))
            is_read = read_mapped(&file, each, live) || reef_fail_errno(error, stem, "map its live file");
        else if (!read_copies(&file, zstd, each, live))
            live->is_damaged = true;
    }
    return reef_frame_file_close(&file, is_read ? error : NULL) && is_read;
}
