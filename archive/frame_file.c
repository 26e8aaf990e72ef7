#include "archive/frame_file.h"

#include "archive/input.h"

#include <errno.h>
#include <unistd.h>

static bool open_regular(struct reef_frame_file *file, GError **error)
{
    struct stat info;
    if ((file->descriptor = reef_open_to_read(file->path)) < 0 && errno == ENOENT)
        return true;
    if (file->descriptor < 0 || fstat(file->descriptor, &info) != 0)
        return reef_fail_errno(error, file->path, "open");
    file->size = (uint64_t)info.st_size;
    return S_ISREG(info.st_mode) || reef_fail(error, "%s: not a regular file", file->path);
}

bool reef_frame_file_open(struct reef_frame_file *file, const char *stem, const char *suffix, GError **error)
{
    *file = (struct reef_frame_file){.path = g_strconcat(stem, suffix, NULL)};
    if (open_regular(file, error))
        return true;
    reef_frame_file_close(file, NULL);
    return false;
}

bool reef_frame_file_close(struct reef_frame_file *file, GError **error)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
    g_autofree char *path = g_steal_pointer(&file->path);
    errno = file->failure;
    return file->failure == 0 || reef_fail_errno(error, path, "read");
}

static size_t read_some(struct reef_frame_file *file, uint64_t offset, void *out, size_t size)
{
    ssize_t got = file->failure ? 0 : reef_read_at(file->descriptor, out, size, offset);
    if (got < 0)
        file->failure = errno;
    return (size_t)MAX(got, 0);
}

bool reef_frame_file_read(struct reef_frame_file *file, uint64_t offset, void *out, size_t size)
{
    if (offset >= file->window_offset && offset + size <= file->window_offset + file->window_size) {
        memcpy(out, file->window + (offset - file->window_offset), size);
        return true;
    }
    return read_some(file, offset, out, size) == size;
}

uint8_t *reef_frame_file_expand(struct reef_frame_file *file, ZSTD_DCtx *zstd)
{
    const struct reef_frame_header *header = &file->header;
    g_autofree uint8_t *payload = g_malloc(header->stored_size + 1ULL);
    g_autofree uint8_t *expanded = g_malloc(header->expanded_size + 1ULL);
    if (!reef_frame_file_read(file, file->offset + header->header_size, payload, header->stored_size) ||
        !reef_frame_expand(zstd, header, payload, expanded))
        return NULL;
    return g_steal_pointer(&expanded);
}

static bool header_at(struct reef_frame_file *file, uint64_t offset)
{
    uint64_t window_end = file->window_offset + file->window_size;
    if (offset < file->window_offset || MIN(offset + REEF_MAX_HEADER_SIZE, file->size) > window_end) {
        size_t wanted = MIN(sizeof file->window, file->size - offset);
        size_t got = read_some(file, offset, file->window, wanted);
        memset(file->window + got, 0, wanted - got); // the file has shrunk, which counts as damage
        file->window_offset = offset;
        file->window_size = wanted;
    }
    size_t skipped = offset - file->window_offset;
    return reef_frame_parse_header(file->window + skipped, file->window_size - skipped, &file->header);
}

static bool whole_frame_at(struct reef_frame_file *file, uint64_t offset)
{
    return header_at(file, offset) &&
           offset + file->header.header_size + file->header.stored_size <= file->size;
}

bool reef_frame_file_next(struct reef_frame_file *file)
{
    uint64_t offset = file->next;
    if (offset < file->size && !whole_frame_at(file, offset)) {
        // The frame before may have been cut short, so that the next one starts inside what it claims.
        offset = file->next > 0 ? file->offset + 1 : 1;
        while (!file->failure && offset < file->size && !whole_frame_at(file, offset))
            offset++;
        file->ends_cut = offset == file->size;
        file->damaged_spans += offset > file->next && !file->ends_cut;
    }
    if (file->failure || offset >= file->size) {
        file->next = file->size;
        return false;
    }
    file->offset = offset;
    file->next = offset + file->header.header_size + file->header.stored_size;
    return true;
}
