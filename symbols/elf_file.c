#include "symbols/elf_file.h"

#include "archive/failure.h"
#include "archive/input.h"
#include "common/settings.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char *build_id_of(Elf *elf)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    GString *hex = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)id)[i]);
    return g_string_free(hex, FALSE);
}

struct reef_elf_file *reef_elf_file_open(const char *path)
{
    // The path comes from the trace, and merely opening a device can do things.
    struct stat info;
    if (stat(path, &info) != 0)
        return NULL;
    errno = ENOEXEC;
    int descriptor = S_ISREG(info.st_mode) ? reef_open_to_read(path) : -1;
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE)) // not for want of the binary
        reef_end_process(path, "open");
    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (!elf || elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        close(descriptor);
        errno = ENOEXEC;
        return NULL;
    }
    struct reef_elf_file *file = g_new(struct reef_elf_file, 1);
    *file =
        (struct reef_elf_file){elf, descriptor, build_id_of(elf), (uint64_t)info.st_size,
                               (uint64_t)info.st_mtim.tv_sec * 1000000000 + (uint64_t)info.st_mtim.tv_nsec};
    return file;
}

void reef_elf_file_release(struct reef_elf_file *file)
{
    if (!file || file->descriptor < 0)
        return;
    elf_cntl(file->elf, ELF_C_FDREAD);
    close(file->descriptor);
    file->descriptor = -1;
}

void reef_elf_file_close(struct reef_elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->build_id);
    g_free(file);
}

static bool has_checksum(const struct reef_elf_file *file, uint32_t checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

// In the order in which GDB looks.
static GPtrArray *debug_paths(const char *path, const char *build_id, const char *link)
{
    const char *chosen = g_getenv(REEF_DEBUG_FOLDERS_VARIABLE);
    g_autofree char *list = g_strconcat(chosen ? chosen : "", ":/usr/lib/debug", NULL);
    g_auto(GStrv) roots = g_strsplit(list, ":", -1);
    g_autofree char *folder = g_path_get_dirname(path);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char **root = roots; *root && strlen(build_id) > 2; root++)
        if (**root)
            g_ptr_array_add(paths,
                            g_strdup_printf("%s/.build-id/%.2s/%s.debug", *root, build_id, build_id + 2));
    if (!link)
        return paths;
    g_ptr_array_add(paths, g_build_filename(folder, link, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", link, NULL));
    for (char **root = roots; *root; root++)
        if (**root)
            g_ptr_array_add(paths, g_build_filename(*root, folder, link, NULL));
    return paths;
}

struct reef_elf_file *reef_find_debug_file(const char *path, const char *build_id,
                                           const struct reef_elf_file *binary)
{
    GElf_Word checksum = 0;
    const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    g_autoptr(GPtrArray) paths = debug_paths(path, build_id, link);
    for (guint i = 0; i < paths->len; i++) {
        struct reef_elf_file *file =
            strcmp(paths->pdata[i], path) != 0 ? reef_elf_file_open(paths->pdata[i]) : NULL;
        if (file && (build_id[0] ? strcmp(file->build_id, build_id) == 0 : has_checksum(file, checksum)))
            return file;
        reef_elf_file_close(file);
    }
    return NULL;
}

const uint8_t *reef_elf_bytes_at(const struct reef_elf_file *file, uint64_t address, size_t *size)
{
    size_t file_size;
    const char *bytes = file ? elf_rawfile(file->elf, &file_size) : NULL;
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t within = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz && segment.p_offset <= file_size &&
            segment.p_filesz <= file_size - segment.p_offset) {
            *size = segment.p_filesz - within;
            return (const uint8_t *)bytes + segment.p_offset + within;
        }
    }
    return NULL;
}

bool reef_elf_has_stub_at(const struct reef_elf_file *file, uint64_t address)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const char *name = elf_strptr(file->elf, names, header.sh_name);
        return name && (g_str_has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0);
    }
    return false;
}
