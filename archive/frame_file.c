#include "archive/frame_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool reef_frame_file_open(struct reef_frame_file *file, const char *stem, const char *suffix, GError **error)
{
    g_autofree char *path = g_strconcat(stem, suffix, NULL);
    // Without O_NONBLOCK, a named pipe in the file's place would hang us.
    *file = (struct reef_frame_file){.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->descriptor < 0)
        return errno == ENOENT || reef_fail_errno(error, path, "open");
    struct stat info;
    if (fstat(file->descriptor, &info) != 0 || !S_ISREG(info.st_mode)) {
        reef_frame_file_close(file);
        return reef_fail(error, "%s: not a regular file", path);
    }
    file->size = (uint64_t)info.st_size;
    return true;
}

void reef_frame_file_close(struct reef_frame_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

bool reef_frame_file_read(struct reef_frame_file *file, uint64_t offset, void *out, size_t size)
{
    if (offset >= file->window_offset && offset + size <= file->window_offset + file->window_size) {
        memcpy(out, file->window + (offset - file->window_offset), size);
        return true;
    }
    return pread(file->descriptor, out, size, (off_t)offset) == (ssize_t)size;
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
        ssize_t got = pread(file->descriptor, file->window, wanted, (off_t)offset);
        // Bytes that cannot be read count as damage.
        memset(file->window + MAX(got, 0), 0, wanted - (size_t)MAX(got, 0));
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
        while (offset < file->size && !whole_frame_at(file, offset))
            offset++;
        file->ends_cut = offset == file->size;
        file->damaged_spans += offset > file->next && !file->ends_cut;
    }
    if (offset >= file->size) {
        file->next = file->size;
        return false;
    }
    file->offset = offset;
    file->next = offset + file->header.header_size + file->header.stored_size;
    return true;
}
