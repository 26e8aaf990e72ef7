#include "tracer/core/mirror.h"

#include "archive/frame.h"
#include "tracer/core/process.h"

#include <sys/mman.h>

struct reef_shadow {
    struct reef_patch patch; // from the copy before to this one
    bool has_changed;
    uint32_t words[REEF_BLOCK_DATA / 4];
};

static void *new_pages(size_t size)
{
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

struct reef_shadow *reef_shadow_new(void)
{
    return new_pages(sizeof(struct reef_shadow));
}

// Runs of polls and of small file calls are patched in place, so a block does not only grow.
static void find_kept(const struct reef_shadow *shadow, const struct reef_block *block,
                      struct reef_patch *patch)
{
    const uint8_t *records = (const uint8_t *)shadow->words;
    uint64_t before = shadow->patch.fill;
    while (patch->kept_bytes < reef_fill_bytes(before) && patch->kept_bytes < reef_fill_bytes(patch->fill) &&
           records[patch->kept_bytes] == block->data[patch->kept_bytes])
        patch->kept_bytes++;
    for (size_t word = REEF_BLOCK_DATA / 4 - 1;
         patch->kept_stamps < reef_fill_stamps(before) &&
         patch->kept_stamps < reef_fill_stamps(patch->fill) && shadow->words[word] == block->words[word];
         word--)
        patch->kept_stamps++;
}

static void follow_block(struct reef_shadow *shadow, const struct reef_block *live, uint32_t slot)
{
    static struct reef_block block;
    struct reef_patch patch = {.slot = slot};
    if (reef_block_snapshot(live, &block))
        patch = (struct reef_patch){.fill = reef_block_fill(&block),
                                    .base_ticks = block.base_ticks,
                                    .last_ticks = block.last_ticks,
                                    .slot = slot,
                                    .location = block.location,
                                    .source = block.source,
                                    .sequence = block.sequence,
                                    .depth = block.depth,
                                    .stated = block.stated};
    find_kept(shadow, &block, &patch);
    size_t bytes = reef_fill_bytes(patch.fill);
    size_t stamps = reef_fill_stamps(patch.fill);
    shadow->has_changed = patch.kept_bytes < bytes || patch.kept_stamps < stamps ||
                          memcmp(&patch, &shadow->patch, offsetof(struct reef_patch, kept_bytes)) != 0;
    shadow->patch = patch;
    size_t first_stamp = REEF_BLOCK_DATA / 4 - stamps;
    memcpy(shadow->words, block.data, bytes);
    memcpy(shadow->words + first_stamp, block.words + first_stamp, stamps * sizeof(uint32_t));
}

static uint8_t *write_patch(uint8_t *out, const struct reef_shadow *shadow, bool is_whole)
{
    struct reef_patch patch = shadow->patch;
    if (is_whole ? patch.fill == 0 : !shadow->has_changed)
        return out;
    if (is_whole)
        patch.kept_bytes = patch.kept_stamps = 0;
    size_t stamps = reef_fill_stamps(patch.fill);
    out = mempcpy(out, &patch, sizeof patch);
    out = mempcpy(out, (const uint8_t *)shadow->words + patch.kept_bytes,
                  reef_fill_bytes(patch.fill) - patch.kept_bytes);
    return mempcpy(out, shadow->words + REEF_BLOCK_DATA / 4 - stamps,
                   (stamps - patch.kept_stamps) * sizeof(uint32_t));
}

struct copy {
    struct reef_copy_head head;
    struct reef_pending definitions;
    const struct reef_buffer *buffers;
    bool compresses;
};

static size_t make_frame(const struct copy *copy, uint8_t *frame)
{
    uint8_t *payload = frame + REEF_SHORT_HEADER_SIZE;
    uint8_t *out = mempcpy(payload, &copy->head, sizeof copy->head);
    out = mempcpy(out, &copy->definitions,
                  sizeof copy->definitions.fill + reef_pending_size(&copy->definitions));
    for (const struct reef_buffer *buffer = copy->buffers; buffer; buffer = buffer->next)
        if (buffer->shadow)
            out = write_patch(out, buffer->shadow, copy->head.is_whole);
    return reef_frame_seal(REEF_FRAME_COPY, frame, (size_t)(out - payload), copy->compresses);
}

// In the other half. If the halves have grown since, it may have to go further, or else over the last one.
static uint64_t place_for_whole(const struct reef_mirror *mirror, size_t size, uint64_t half)
{
    if (mirror->end == 0 || size <= mirror->start)
        return 0;
    uint64_t place = mirror->end > half ? mirror->end : half;
    return reef_settings.max_size > 0 && place + size > 2 * half ? 0 : place;
}

static bool write_copy(struct reef_mirror *mirror, struct reef_output *file, struct copy *copy,
                       uint8_t *frame, uint64_t half)
{
    uint64_t place = mirror->end;
    copy->head.is_whole = false;
    size_t size = mirror->is_current ? make_frame(copy, frame) : 0;
    if (!mirror->is_current || place + size > (mirror->start == 0 ? half : 2 * half)) {
        copy->head.is_whole = true;
        size = make_frame(copy, frame);
        place = place_for_whole(mirror, size, half);
    }
    if (!reef_output_write(file, place, frame, size))
        return false;
    mirror->start = copy->head.is_whole ? place : mirror->start;
    mirror->end = place + size;
    return true;
}

bool reef_mirror_write(struct reef_mirror *mirror, struct reef_output *file,
                       const struct reef_live_page *page, const struct reef_buffer *buffers, bool compresses)
{
    static struct copy copy;
    // The status comes first, so that no call seems to have waited longer than it did.
    copy.head = (struct reef_copy_head){.number = ++mirror->number, .status = page->status};
    copy.buffers = buffers;
    copy.compresses = compresses;
    size_t room = REEF_MIRROR_ROOM_FOR_PAGE;
    for (const struct reef_buffer *buffer = buffers; buffer; buffer = buffer->next) {
        if (buffer->shadow) {
            follow_block(buffer->shadow, buffer->block, buffer->slot);
            room += REEF_MIRROR_ROOM_FOR_BLOCK;
        }
    }
    reef_pending_snapshot(&page->definitions, &copy.definitions);

    uint8_t *frame = new_pages(room);
    mirror->is_current = frame && write_copy(mirror, file, &copy, frame, room / 2);
    if (frame)
        munmap(frame, room);
    return mirror->is_current;
}
