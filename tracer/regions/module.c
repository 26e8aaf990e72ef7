#include "tracer/regions/module.h"

#include "tracer/cpu/modules.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRAM_LINK "/proc/thread-self/exe"

// The first page holds the headers and the build id.
enum { TELLING_BYTES = 4096 };

// The file that was asked about last.
static struct {
    const char *bytes;
    size_t size;
} file;

struct search {
    uintptr_t address;
    struct reef_code_module *module;
};

bool reef_code_module_holds(const struct reef_code_module *module, uintptr_t address)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type == PT_LOAD && address - module->bias - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static struct reef_code_module module_of(const struct dl_phdr_info *object)
{
    return (struct reef_code_module){object->dlpi_name, object->dlpi_addr, object->dlpi_phdr,
                                     object->dlpi_phnum};
}

static int try_module(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    *search->module = module_of(object);
    return reef_code_module_holds(search->module, search->address);
}

bool reef_code_module_at(uintptr_t address, struct reef_code_module *module)
{
    return dl_iterate_phdr(try_module, &(struct search){address, module});
}

uintptr_t reef_dynamic_entry(const struct reef_code_module *module, ElfW(Sxword) tag)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Dyn) *entry = (const void *)(module->bias + module->segments[i].p_vaddr);
        for (; module->segments[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

// The loader relocates these entries, unless they are read-only.
const void *reef_dynamic_table(const struct reef_code_module *module, ElfW(Sxword) tag)
{
    uintptr_t address = reef_dynamic_entry(module, tag);
    return (const void *)(address && !reef_code_module_holds(module, address) ? module->bias + address
                                                                              : address);
}

struct import {
    const char *symbol;
    uintptr_t definition;
};

static int has_import(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const struct import *import = context;
    struct reef_code_module module = module_of(object);
    const char *names = reef_dynamic_table(&module, DT_STRTAB);
    return names && !reef_code_module_holds(&module, import->definition) &&
           memmem(names, reef_dynamic_entry(&module, DT_STRSZ), import->symbol, strlen(import->symbol) + 1);
}

bool reef_is_imported(const char *symbol, uintptr_t definition)
{
    return dl_iterate_phdr(has_import, &(struct import){symbol, definition});
}

const char *reef_code_module_path(const struct reef_code_module *module)
{
    static char path[PATH_MAX];
    if (module->name[0])
        return module->name;
    ssize_t length = readlink(PROGRAM_LINK, path, sizeof path - 1);
    path[length < 0 ? 0 : length] = 0;
    return path;
}

// It reads the module's memory between its variables, which AddressSanitizer would take amiss.
__attribute__((no_sanitize("address"))) static bool file_is_of(const struct reef_code_module *module)
{
    const ElfW(Phdr) *first = module->segments;
    while (first->p_type != PT_LOAD)
        first++;
    size_t size = first->p_filesz < TELLING_BYTES ? first->p_filesz : TELLING_BYTES;
    if (first->p_offset != 0 || !(first->p_flags & PF_R) || size < sizeof(ElfW(Ehdr)) || size > file.size)
        return false;
    const volatile char *loaded = (const char *)(module->bias + first->p_vaddr);
    for (size_t i = 0; i < size; i++)
        if (loaded[i] != file.bytes[i])
            return false;
    return true;
}

static void map_file(const char *path)
{
    if (file.bytes)
        munmap((void *)file.bytes, file.size);
    file.bytes = NULL;
    file.size = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return;
    struct stat facts;
    void *bytes = fstat(descriptor, &facts) == 0
                      ? mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    close(descriptor);
    if (bytes != MAP_FAILED) {
        file.bytes = bytes;
        file.size = (size_t)facts.st_size;
    }
}

static const void *part_of_file(uint64_t offset, uint64_t size, size_t alignment)
{
    return offset <= file.size && size <= file.size - offset && offset % alignment == 0 ? file.bytes + offset
                                                                                        : NULL;
}

static const char *search_table(const ElfW(Shdr) * table, const ElfW(Shdr) * strings, uintptr_t offset,
                                uintptr_t *start)
{
    const ElfW(Sym) *symbols = part_of_file(table->sh_offset, table->sh_size, sizeof(uintptr_t));
    const char *names = part_of_file(strings->sh_offset, strings->sh_size, 1);
    if (!symbols || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != 0)
        return NULL;
    const ElfW(Sym) *best = NULL;
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++) {
        bool holds = offset == symbol->st_value || offset - symbol->st_value < symbol->st_size;
        // Local symbols come first, and of two names for one function the global one is the programmer's.
        if (holds && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_name < strings->sh_size &&
            (!best || ELF64_ST_BIND(best->st_info) == STB_LOCAL))
            best = symbol;
    }
    *start = best ? best->st_value : 0;
    return best && names[best->st_name] ? names + best->st_name : NULL;
}

const char *reef_code_module_symbol(const struct reef_code_module *module, uintptr_t offset, uintptr_t *start)
{
    // The mapping of a file that has since been unloaded and rewritten may no longer be read.
    static uint32_t unloads;
    if (unloads != reef_unloads || !file_is_of(module))
        map_file(module->name[0] ? module->name : PROGRAM_LINK);
    unloads = reef_unloads;
    if (!file_is_of(module))
        return NULL;
    const ElfW(Ehdr) *header = part_of_file(0, sizeof *header, 1);
    const ElfW(Shdr) *sections =
        part_of_file(header->e_shoff, header->e_shnum * sizeof *sections, sizeof offset);
    const char *name = NULL;
    // The full table comes after the dynamic one, in which a name carries no version.
    for (size_t i = 0; sections && i < header->e_shnum && !name; i++)
        if ((sections[i].sh_type == SHT_DYNSYM || sections[i].sh_type == SHT_SYMTAB) &&
            sections[i].sh_link < header->e_shnum)
            name = search_table(&sections[i], &sections[sections[i].sh_link], offset, start);
    return name;
}
