#include "archive/plain/pack.h"

#include "archive/crew.h"
#include "archive/plain/batches.h"
#include "archive/plain/definitions.h"
#include "archive/plain/packer.h"

#include <stdatomic.h>
#include <sys/stat.h>

enum { LARGEST_OTHER_FRAME = 1 << 20 };

struct packing {
    const struct reef_store *store;
    const char *folder;
    uint64_t chunk_size;
    size_t frame_size;               // of events
    struct reef_stored_file *packed; // without their names
    atomic_ullong bytes;
};

struct part {
    const struct packing *packing;
    struct reef_packer packer;
    GByteArray *chunk;
};

// Matching holds one expanded frame for every location at once.
static size_t frame_size_for(const struct reef_store *store)
{
    enum { ALL_FRAMES = 256 << 20, SMALLEST = 4 << 10, LARGEST = 256 << 10 };
    size_t locations = 0;
    for (guint i = 0; i < store->files->len; i++)
        locations += reef_holds_events(reef_stored_file_at(store, i)->name);
    size_t size = LARGEST;
    while (size > SMALLEST && size * locations > ALL_FRAMES)
        size /= 2;
    return size;
}

static void end_chunk(struct part *part)
{
    if (part->chunk->len > 0)
        reef_packer_add_chunk(&part->packer, part->chunk->data, part->chunk->len, part->packing->frame_size);
    g_byte_array_set_size(part->chunk, 0);
}

static bool take_events(void *context, const uint8_t *bytes, size_t size, GError **error)
{
    (void)error;
    struct part *part = context;
    for (size_t taken; size > 0; bytes += taken, size -= taken) {
        taken = MIN(size, part->packing->chunk_size - part->chunk->len);
        if (g_byte_array_append(part->chunk, bytes, (guint)taken)->len == part->packing->chunk_size)
            end_chunk(part);
    }
    return true;
}

static bool take_other(void *context, const uint8_t *bytes, size_t size, GError **error)
{
    (void)error;
    reef_packer_add_bytes(&((struct part *)context)->packer, bytes, size, LARGEST_OTHER_FRAME);
    return true;
}

// A file of events has frames of its own. Others batch theirs, and end within the frame that is still open.
static bool pack_file(struct part *part, struct reef_store_reader *reader,
                      const struct reef_stored_file *file, struct reef_stored_file *packed, GError **error)
{
    struct reef_packer *packer = &part->packer;
    bool holds_events = reef_holds_events(file->name);
    if (holds_events)
        reef_packer_flush(packer);
    packer->ticks = 0;
    packed->skipped = packer->records->len;
    packed->start = packer->last_chunk = packer->offset;
    bool is_read = reef_store_stream(reader, file, holds_events ? take_events : take_other, part, error);
    end_chunk(part);
    packed->last_chunk = packer->last_chunk;
    packed->end = packer->offset + (packer->records->len > 0);
    return is_read;
}

static bool pack_part(void *context, struct reef_store_reader *reader, struct reef_batch batch,
                      GError **error)
{
    struct packing *packing = context;
    g_autofree char *path = g_strdup_printf("%s/" REEF_PACKED_PARTS "/%u", packing->folder, batch.number);
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    struct part part = {.packing = packing, .chunk = chunk};
    bool is_packed = reef_packer_open(&part.packer, path, "", error);
    for (guint i = batch.first; is_packed && !part.packer.cause && i < batch.end; i++) {
        const struct reef_stored_file *file = reef_stored_file_at(packing->store, i);
        packing->packed[i] = (struct reef_stored_file){.size = file->size, .part = batch.number};
        is_packed = pack_file(&part, reader, file, &packing->packed[i], error);
    }
    is_packed &= reef_packer_close(&part.packer, is_packed ? error : NULL);
    packing->bytes += part.packer.offset;
    return is_packed;
}

static bool write_index(struct packing *packing, GError **error)
{
    g_autofree char *path = g_build_filename(packing->folder, REEF_PACKED_INDEX, NULL);
    g_autofree char *line =
        g_strdup_printf(REEF_PACKED_PREFIX "%d %u\n", REEF_PACKED_VERSION, packing->store->files->len);
    struct reef_packer packer;
    bool is_written = reef_packer_open(&packer, path, line, error);
    for (guint i = 0; is_written && i < packing->store->files->len; i++) {
        const struct reef_stored_file *file = &packing->packed[i];
        const char *name = reef_stored_file_at(packing->store, i)->name;
        const uint64_t numbers[] = {file->size,
                                    file->part,
                                    file->skipped,
                                    file->start,
                                    file->last_chunk - file->start,
                                    file->end - file->last_chunk};
        uint8_t entry[G_N_ELEMENTS(numbers) * REEF_PACKED_MAX];
        uint8_t *end = entry;
        for (size_t j = 0; j < G_N_ELEMENTS(numbers); j++)
            end = reef_pack(end, numbers[j]);
        g_byte_array_append(packer.records, entry, (guint)(end - entry));
        g_byte_array_append(packer.records, (const uint8_t *)name, (guint)strlen(name) + 1);
        if (packer.records->len >= LARGEST_OTHER_FRAME)
            reef_packer_flush(&packer);
    }
    is_written &= reef_packer_close(&packer, is_written ? error : NULL);
    packing->bytes += packer.offset;
    return is_written;
}

static bool make_subfolder(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (reef_is_chief() && mkdir(path, ACCESSPERMS) != 0)
        return reef_fail_errno(error, path, "make the folder");
    reef_crew_meet();
    return true;
}

static bool find_chunk_size(const struct reef_store *store, uint64_t *size, GError **error)
{
    if (reef_is_chief()) {
        g_autoptr(reef_otf2_definitions) definitions = reef_otf2_definitions_read(store, error);
        if (!definitions)
            return false;
        *size = definitions->anchor.event_chunk_size;
    }
    reef_crew_max(size, 1);
    return true;
}

bool reef_pack_archive(const struct reef_store *store, const char *folder, unsigned threads,
                       uint64_t *packed_bytes, GError **error)
{
    g_autofree struct reef_stored_file *packed = g_new0(struct reef_stored_file, store->files->len);
    struct packing packing = {store, folder, 0, frame_size_for(store), packed, 0};
    if (!find_chunk_size(store, &packing.chunk_size, error) ||
        !make_subfolder(folder, REEF_PACKED_PARTS, error) ||
        !reef_for_each_batch("Packing", store, threads, pack_part, &packing, error))
        return false;
    // Each entry is zero but at one member.
    reef_crew_sum((uint64_t *)packed, store->files->len * (sizeof *packed / sizeof(uint64_t)));
    if (reef_is_chief() && !write_index(&packing, error))
        return false;
    *packed_bytes = packing.bytes;
    reef_crew_sum(packed_bytes, 1);
    return true;
}

struct unpacking {
    const struct reef_store *store;
    const char *folder;
};

static bool unpack_batch(void *context, struct reef_store_reader *reader, struct reef_batch batch,
                         GError **error)
{
    const struct unpacking *unpacking = context;
    for (guint i = batch.first; i < batch.end; i++)
        if (!reef_store_extract(reader, reef_stored_file_at(unpacking->store, i), unpacking->folder, error))
            return false;
    return true;
}

bool reef_unpack_archive(const struct reef_store *store, const char *folder, unsigned threads, GError **error)
{
    return make_subfolder(folder, REEF_STORED_NAME, error) &&
           reef_for_each_batch("Writing", store, threads, unpack_batch, &(struct unpacking){store, folder},
                               error);
}
