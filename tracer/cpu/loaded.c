#include "tracer/cpu/loaded.h"

#include "archive/frame.h"
#include "tracer/cpu/peek.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// The list may change under us, and then leads anywhere.
enum { MOST_LINKS = 8192, MOST_SEGMENTS = 64, MOST_NOTES = 32 };

static ElfW(Phdr) segments[MOST_SEGMENTS];

// The library that starts last by that address.
static uintptr_t nearest_link(uintptr_t address, struct link_map *nearest, bool *is_permanent)
{
    // dlopen appends, so whatever precedes the loader itself came with the program.
    bool is_past_loader = false;
    uintptr_t found = 0;
    uintptr_t next = (uintptr_t)_r_debug.r_map;
    struct link_map link;
    for (int i = 0; i < MOST_LINKS && next && reef_peek(next, &link, sizeof link); i++) {
        if (link.l_addr <= address && (!found || link.l_addr > nearest->l_addr)) {
            found = next;
            *nearest = link;
            *is_permanent = !is_past_loader;
        }
        is_past_loader |= link.l_addr == _r_debug.r_ldbase;
        next = (uintptr_t)link.l_next;
    }
    *is_permanent &= is_past_loader;
    return found;
}

static size_t read_segments(const struct link_map *link, bool is_program)
{
    uintptr_t table = getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);
    ElfW(Ehdr) header;
    if (link->l_addr != 0 || !is_program) {
        if (!reef_peek(link->l_addr, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
            return 0;
        table = link->l_addr + header.e_phoff;
        count = header.e_phnum;
    }
    return count <= MOST_SEGMENTS && reef_peek(table, segments, count * sizeof *segments) ? count : 0;
}

static uintptr_t round_up(uintptr_t number, uintptr_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static void find_build_id(struct reef_image *image, const ElfW(Phdr) * notes)
{
    uintptr_t alignment = notes->p_align == 8 ? 8 : 4;
    uintptr_t at = image->bias + notes->p_vaddr;
    uintptr_t end = at + notes->p_memsz;
    struct {
        ElfW(Nhdr) header;
        char owner[4];
    } note;
    for (int i = 0; i < MOST_NOTES && at < end && reef_peek(at, &note, sizeof note); i++) {
        uintptr_t content = round_up(at + sizeof note.header + note.header.n_namesz, alignment);
        if (note.header.n_type == NT_GNU_BUILD_ID && memcmp(note.owner, "GNU", sizeof note.owner) == 0 &&
            note.header.n_descsz <= REEF_LONGEST_BUILD_ID) {
            image->build_id = content;
            image->build_id_size = note.header.n_descsz;
        }
        at = round_up(content + note.header.n_descsz, alignment);
    }
}

// Returns the end of its first mapping of code, or 0 if the segments are not those of that link.
static uintptr_t take_segments(struct reef_image *image, const struct link_map *link, size_t count)
{
    uintptr_t page = getauxval(AT_PAGESZ);
    uintptr_t first_end = 0;
    bool fits_link = false;
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        uintptr_t start = image->bias + segment->p_vaddr;
        bool is_code = segment->p_type == PT_LOAD && segment->p_flags & PF_X;
        if (is_code && !first_end) {
            image->start = start / page * page;
            first_end = round_up(start + segment->p_filesz, page);
        }
        if (is_code)
            image->end = start + segment->p_memsz;
        else if (segment->p_type == PT_GNU_EH_FRAME)
            image->tables.index = start;
        else if (segment->p_type == PT_NOTE)
            find_build_id(image, segment);
        else if (segment->p_type == PT_DYNAMIC)
            fits_link = start == (uintptr_t)link->l_ld;
    }
    return fits_link ? first_end : 0;
}

static void find_lasting_tables(struct reef_image *image, size_t count)
{
    for (const ElfW(Phdr) *segment = segments; image->is_permanent && segment < segments + count; segment++) {
        uintptr_t start = image->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            image->tables.index - start < segment->p_filesz)
            image->tables = (struct reef_eh_tables){image->tables.index, start, segment->p_filesz};
    }
}

// Its build id, or else the name by which it was loaded. 0 if neither can be read.
static uint64_t fingerprint_of(const struct reef_image *image)
{
    char bytes[256];
    if (image->build_id_size > 0)
        return reef_peek(image->build_id, bytes, image->build_id_size)
                   ? reef_hash(bytes, image->build_id_size)
                   : 0;
    struct link_map link;
    if (!reef_peek(image->link_map, &link, sizeof link) || link.l_addr != image->bias)
        return 0;
    size_t size = reef_peek_some((uintptr_t)link.l_name, bytes, sizeof bytes);
    return reef_hash(bytes, strnlen(bytes, size)) ^ (uintptr_t)link.l_ld;
}

static char *put_hex(char *out, uintptr_t number, int least_digits)
{
    int digits = least_digits;
    while (digits < (int)sizeof number * 2 && number >> 4 * digits)
        digits++;
    while (digits-- > 0)
        *out++ = "0123456789abcdef"[number >> 4 * digits & 15];
    *out = 0;
    return out;
}

static bool read_link(const char *link, char path[PATH_MAX])
{
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = 0;
    return length > 0;
}

// The loader's name may be relative to a working directory of long ago, so the kernel is asked first.
static void find_path(const struct reef_image *image, const struct link_map *link, uintptr_t first_end,
                      char path[PATH_MAX])
{
    static char name[PATH_MAX];
    char mapping[64];
    char *at = put_hex(stpcpy(mapping, "/proc/self/map_files/"), image->start, 1);
    put_hex(stpcpy(at, "-"), first_end, 1);
    if (read_link(mapping, path) ||
        (image->role == REEF_MODULE_PROGRAM && read_link("/proc/self/exe", path)) ||
        !reef_peek_text((uintptr_t)link->l_name, name, sizeof name))
        return;
    bool is_relative = name[0] != '/' && image->role != REEF_MODULE_KERNEL;
    long folder_size = is_relative ? syscall(SYS_getcwd, path, PATH_MAX) : 0;
    if (folder_size > 0 && (size_t)folder_size + strlen(name) < PATH_MAX)
        stpcpy(stpcpy(path + folder_size - 1, "/"), name);
    else
        stpcpy(path, name);
}

static void describe_file(const struct reef_image *image, struct reef_image_file *file)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(file->path);
    char *suffix = length > strlen(deleted) ? file->path + length - strlen(deleted) : NULL;
    struct stat info;
    file->size = file->modified_ns = 0;
    if (suffix && strcmp(suffix, deleted) == 0) {
        *suffix = 0;
    } else if (image->build_id_size == 0 && stat(file->path, &info) == 0) {
        file->size = (uint64_t)info.st_size;
        file->modified_ns = (uint64_t)info.st_mtim.tv_sec * 1000000000 + (uint64_t)info.st_mtim.tv_nsec;
    }
    uint8_t id[REEF_LONGEST_BUILD_ID];
    size_t id_size = reef_peek_some(image->build_id, id, image->build_id_size);
    file->build_id[0] = 0;
    for (size_t i = 0; i < id_size; i++)
        put_hex(file->build_id + 2 * i, id[i], 2);
}

static bool holds(const struct reef_image *image, uintptr_t address)
{
    return image->start <= address && address < image->end;
}

static bool try_image(uintptr_t starting_by, uintptr_t address, struct reef_image *image,
                      struct reef_image_file *file)
{
    struct link_map link = {0};
    bool is_permanent = false;
    uintptr_t link_address = nearest_link(starting_by, &link, &is_permanent);
    bool is_program = link_address == (uintptr_t)_r_debug.r_map;
    *image = (struct reef_image){.bias = link.l_addr, .is_permanent = is_permanent, .link_map = link_address};
    size_t segment_count = link_address ? read_segments(&link, is_program) : 0;
    uintptr_t first_end = take_segments(image, &link, segment_count);
    if (!first_end || !holds(image, address))
        return false;
    if (is_program)
        image->role = REEF_MODULE_PROGRAM;
    else if (holds(image, (uintptr_t)reef_find_image))
        image->role = REEF_MODULE_COLLECTOR;
    else if (holds(image, getauxval(AT_SYSINFO_EHDR)))
        image->role = REEF_MODULE_KERNEL;
    find_lasting_tables(image, segment_count);
    image->fingerprint = fingerprint_of(image);
    find_path(image, &link, first_end, file->path);
    describe_file(image, file);
    return image->fingerprint != 0;
}

bool reef_find_image(uintptr_t address, struct reef_image *image, struct reef_image_file *file)
{
    // The kernel leaves gaps between the loader's segments, and other libraries may land there.
    return try_image(address, address, image, file) || try_image(_r_debug.r_ldbase, address, image, file);
}

bool reef_image_is_loaded(const struct reef_image *image)
{
    return image->is_permanent || fingerprint_of(image) == image->fingerprint;
}
