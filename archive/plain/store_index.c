// Reads the list of the files in a packed archive.
#include "archive/frame_file.h"
#include "archive/plain/store.h"

#include <errno.h>

// No name may lead out of the folder that the archive is unpacked into.
static bool is_safe(const char *name)
{
    const char *last = g_str_has_prefix(name, REEF_STORED_NAME "/") ? strchr(name, '/') + 1 : name;
    return !strchr(last, '/') && !g_strv_contains((const char *const[]){"", ".", "..", NULL}, last) &&
           strcmp(name, REEF_STORED_NAME) != 0;
}

static bool read_entry(struct reef_store *store, struct reef_bytes *bytes)
{
    struct reef_stored_file file;
    file.size = reef_unpack(bytes, 8);
    file.part = (uint32_t)reef_unpack(bytes, 4);
    file.skipped = (uint32_t)reef_unpack(bytes, 4);
    file.start = reef_unpack(bytes, 8);
    file.last_chunk = file.start + reef_unpack(bytes, 8);
    file.end = file.last_chunk + reef_unpack(bytes, 8);
    const uint8_t *end = memchr(bytes->at, 0, reef_bytes_left(bytes));
    if (!end || file.last_chunk < file.start || file.end < file.last_chunk || file.end > INT64_MAX)
        return false;
    file.name = g_string_chunk_insert(store->names, (const char *)bytes->at);
    bytes->at = end + 1;
    guint count = store->files->len;
    g_array_append_val(store->files, file);
    return is_safe(file.name) &&
           (count == 0 || reef_compare_stored_files(reef_stored_file_at(store, count - 1), &file) < 0);
}

static bool read_frames(struct reef_store *store, struct reef_bytes frames, ZSTD_DCtx *zstd)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    for (struct reef_packed_header header; reef_bytes_left(&frames) >= sizeof header;) {
        struct reef_columns columns;
        memcpy(&header, frames.at, sizeof header);
        if (!reef_packed_header_is_sound(&header) ||
            header.stored_size > reef_bytes_left(&frames) - sizeof header ||
            !reef_packed_expand(zstd, frames.at, buffer, &columns))
            return false;
        frames.at += sizeof header + header.stored_size;
        while (reef_bytes_left(&columns.records) > 0)
            if (!read_entry(store, &columns.records))
                return false;
    }
    return reef_bytes_left(&frames) == 0;
}

// With a zero after it. NULL on failure.
static char *read_whole(const char *path, size_t *size, GError **error)
{
    struct reef_frame_file file;
    if (!reef_frame_file_open(&file, path, "", error))
        return NULL;
    *size = file.size;
    g_autofree char *text = g_try_malloc0(file.size + 1);
    if (text)
        reef_frame_file_read(&file, 0, text, file.size);
    else
        file.failure = errno;
    return reef_frame_file_close(&file, error) ? g_steal_pointer(&text) : NULL;
}

bool reef_store_read_index(struct reef_store *store, GError **error)
{
    g_autofree char *path = g_build_filename(store->folder, REEF_PACKED_INDEX, NULL);
    size_t size;
    g_autofree char *text = read_whole(path, &size, error);
    if (!text)
        return false;
    char *rest = text;
    uint64_t version = 0;
    if (g_str_has_prefix(text, REEF_PACKED_PREFIX))
        version = g_ascii_strtoull(text + strlen(REEF_PACKED_PREFIX), &rest, 10);
    if (version > REEF_PACKED_VERSION)
        return reef_fail(error, "%s: needs a newer reeftrace; this one reads version %d", path,
                         REEF_PACKED_VERSION);
    uint64_t count = g_ascii_strtoull(rest, &rest, 10);
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    bool is_sound =
        version > 0 && *rest == '\n' &&
        read_frames(store, (struct reef_bytes){(uint8_t *)rest + 1, (uint8_t *)text + size, false}, zstd) &&
        store->files->len == count;
    ZSTD_freeDCtx(zstd);
    return is_sound || reef_fail(error, "%s: the list of the packed files is cut short or damaged", path);
}
