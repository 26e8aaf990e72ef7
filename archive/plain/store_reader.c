#include "archive/plain/store_reader.h"

#include "archive/input.h"
#include "archive/progress.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { PIECE_SIZE = 256 << 10, LARGEST_LOADED_FILE = INT32_MAX };

struct open_file {
    const struct reef_stored_file *file;
    int descriptor;
};

struct reef_store_reader {
    const struct reef_store *store;
    struct reef_failure *failure; // may be NULL
    GArray *open_files;           // the one that was read last is at the end
    unsigned spare_descriptors;
    ZSTD_DCtx *zstd;
    GByteArray *stored;
    GByteArray *expanded;
    // The last frame that was streamed. Small files share frames.
    struct {
        uint32_t part;
        uint64_t start;
        uint64_t end;
        GByteArray *bytes;
    } joined;
};

struct reef_store_reader *reef_store_reader_new(const struct reef_store *store)
{
    return reef_store_reader_noting(store, NULL);
}

struct reef_store_reader *reef_store_reader_noting(const struct reef_store *store,
                                                   struct reef_failure *failure)
{
    struct reef_store_reader *reader = g_new(struct reef_store_reader, 1);
    *reader = (struct reef_store_reader){.store = store,
                                         .failure = failure,
                                         .open_files = g_array_new(FALSE, FALSE, sizeof(struct open_file)),
                                         .zstd = ZSTD_createDCtx(),
                                         .stored = g_byte_array_new(),
                                         .expanded = g_byte_array_new(),
                                         .joined = {.start = UINT64_MAX, .bytes = g_byte_array_new()}};
    return reader;
}

void reef_store_reader_keep_files_open(struct reef_store_reader *reader, unsigned spare_descriptors)
{
    reader->spare_descriptors = spare_descriptors;
}

static void close_all_but(struct reef_store_reader *reader, guint kept)
{
    for (; reader->open_files->len > kept; g_array_remove_index(reader->open_files, 0))
        close(g_array_index(reader->open_files, struct open_file, 0).descriptor);
}

void reef_store_reader_close_files(struct reef_store_reader *reader)
{
    close_all_but(reader, 0);
}

void reef_store_reader_free(struct reef_store_reader *reader)
{
    reef_store_reader_close_files(reader);
    g_array_unref(reader->open_files);
    ZSTD_freeDCtx(reader->zstd);
    g_byte_array_unref(reader->stored);
    g_byte_array_unref(reader->expanded);
    g_byte_array_unref(reader->joined.bytes);
    g_free(reader);
}

static bool note_failure(const struct reef_store_reader *reader, const struct reef_stored_file *file,
                         const char *action)
{
    bool is_lost_part = errno == ENOENT && !reader->store->name; // damage, as the index lists it
    if (reader->failure && !is_lost_part) {
        g_autofree char *path = reef_store_path(reader->store, file);
        reef_note_failure(reader->failure, path, action);
    }
    return false;
}

// Negative with errno set.
static int descriptor_of(struct reef_store_reader *reader, const struct reef_stored_file *file)
{
    for (guint i = reader->open_files->len; i-- > 0;) {
        struct open_file known = g_array_index(reader->open_files, struct open_file, i);
        if (reader->store->name ? known.file == file : known.file->part == file->part) {
            g_array_append_val(g_array_remove_index(reader->open_files, i), known);
            return known.descriptor;
        }
    }
    close_all_but(reader, reader->spare_descriptors);
    g_autofree char *path = reef_store_path(reader->store, file);
    struct open_file opened = {file, reef_open_to_read(path)};
    if (opened.descriptor >= 0)
        g_array_append_val(reader->open_files, opened);
    return opened.descriptor;
}

bool reef_store_fetch(struct reef_store_reader *reader, const struct reef_stored_file *file, uint64_t offset,
                      void *out, size_t size)
{
    int descriptor = descriptor_of(reader, file);
    if (descriptor < 0)
        return note_failure(reader, file, "open");
    reef_progress_add(REEF_PROGRESS_BYTES_READ, size);
    ssize_t got = reef_read_at(descriptor, out, size, offset);
    if (got < 0)
        return note_failure(reader, file, "read");
    errno = 0;
    return (size_t)got == size;
}

bool reef_store_fetch_frame(struct reef_store_reader *reader, const struct reef_stored_file *file,
                            uint64_t *offset, GByteArray *buffer, struct reef_columns *columns)
{
    struct reef_packed_header header;
    uint64_t start = *offset;
    *offset = file->end;
    if (!reef_store_fetch(reader, file, start, &header, sizeof header) ||
        !reef_packed_header_is_sound(&header))
        return false;
    g_byte_array_set_size(reader->stored, (guint)sizeof header + header.stored_size);
    memcpy(reader->stored->data, &header, sizeof header);
    *offset = start + reader->stored->len;
    return reef_store_fetch(reader, file, start + sizeof header, reader->stored->data + sizeof header,
                            header.stored_size) &&
           reef_packed_expand(reader->zstd, reader->stored->data, buffer, columns);
}

static bool fail_to_read(const struct reef_store_reader *reader, const struct reef_stored_file *file,
                         GError **error)
{
    const char *cause = errno ? g_strerror(errno) : "it is cut short or damaged";
    g_autofree char *path = reef_store_path(reader->store, file);
    return reader->store->name ? reef_fail(error, "%s: cannot read: %s", path, cause)
                               : reef_fail(error, "%s: cannot unpack %s: %s", path, file->name, cause);
}

static bool join_frame(struct reef_store_reader *reader, const struct reef_stored_file *file, uint64_t start)
{
    if (reader->joined.part == file->part && reader->joined.start == start)
        return true;
    struct reef_columns columns;
    reader->joined.part = file->part;
    reader->joined.end = start;
    bool is_sound = reef_store_fetch_frame(reader, file, &reader->joined.end, reader->expanded, &columns) &&
                    reef_packed_join(columns, reader->joined.bytes);
    reader->joined.start = is_sound ? start : UINT64_MAX;
    return is_sound;
}

static bool stream_packed(struct reef_store_reader *reader, const struct reef_stored_file *file,
                          reef_byte_sink *take, void *context, GError **error)
{
    const GByteArray *bytes = reader->joined.bytes;
    uint64_t offset = file->start;
    for (uint64_t left = file->size, skipped = file->skipped; left > 0; skipped = 0) {
        errno = 0;
        if (offset >= file->end || !join_frame(reader, file, offset) || skipped >= bytes->len)
            return fail_to_read(reader, file, error);
        size_t size = MIN(left, bytes->len - skipped);
        if (!take(context, bytes->data + skipped, size, error))
            return false;
        left -= size;
        offset = reader->joined.end;
    }
    return true;
}

bool reef_store_stream(struct reef_store_reader *reader, const struct reef_stored_file *file,
                       reef_byte_sink *take, void *context, GError **error)
{
    if (!reader->store->name)
        return stream_packed(reader, file, take, context, error);
    GByteArray *piece = reader->stored;
    for (uint64_t offset = 0; offset < file->size; offset += piece->len) {
        g_byte_array_set_size(piece, (guint)MIN(PIECE_SIZE, file->size - offset));
        if (!reef_store_fetch(reader, file, offset, piece->data, piece->len))
            return fail_to_read(reader, file, error);
        if (!take(context, piece->data, piece->len, error))
            return false;
    }
    return true;
}

static bool append(void *array, const uint8_t *bytes, size_t size, GError **error)
{
    (void)error;
    g_byte_array_append(array, bytes, (guint)size);
    return true;
}

GByteArray *reef_store_load(struct reef_store_reader *reader, const struct reef_stored_file *file,
                            GError **error)
{
    g_autoptr(GByteArray) all = g_byte_array_sized_new(1);
    errno = EFBIG;
    bool is_loaded = file->size > LARGEST_LOADED_FILE ? fail_to_read(reader, file, error)
                                                      : reef_store_stream(reader, file, append, all, error);
    return is_loaded ? g_steal_pointer(&all) : NULL;
}

struct output {
    const char *path;
    FILE *file;
};

static bool write_piece(void *context, const uint8_t *bytes, size_t size, GError **error)
{
    const struct output *out = context;
    return fwrite(bytes, 1, size, out->file) == size || reef_fail_errno(error, out->path, "write");
}

bool reef_store_extract(struct reef_store_reader *reader, const struct reef_stored_file *file,
                        const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, file->name, NULL);
    struct output out = {path, fopen(path, "wxe")};
    if (!out.file)
        return reef_fail_errno(error, path, "write");
    bool is_written = reef_store_stream(reader, file, write_piece, &out, error);
    return fclose(out.file) == 0 ? is_written : is_written && reef_fail_errno(error, path, "write");
}
