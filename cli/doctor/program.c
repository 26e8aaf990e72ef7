// Whether the collector can get into a program, and between it and its MPI.
#include "cli/doctor/doctor.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

struct binary {
    bool is_elf;
    bool is_dynamic;
    bool has_lines;
    bool holds_mpi;
};

static bool defines(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, const char *wanted)
{
    Elf_Data *symbols = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF &&
            g_strcmp0(elf_strptr(elf, header->sh_link, symbol.st_name), wanted) == 0)
            return true;
    return false;
}

static struct binary read_binary(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    struct binary binary = {.is_elf = elf_kind(elf) == ELF_K_ELF};
    GElf_Phdr segment;
    for (int i = 0; binary.is_elf && gelf_getphdr(elf, i, &segment); i++)
        binary.is_dynamic |= segment.p_type == PT_INTERP;
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        binary.has_lines |= g_strcmp0(elf_strptr(elf, names, header.sh_name), ".debug_line") == 0;
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            binary.holds_mpi |= defines(elf, section, &header, "PMPI_Init");
    }
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return binary;
}

// The loader ignores LD_PRELOAD for a program that gains rights.
static bool gains_rights(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && (((info.st_mode & S_ISUID) && info.st_uid != getuid()) ||
                                      ((info.st_mode & S_ISGID) && info.st_gid != getgid()) ||
                                      (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

// Its path, or only its name if the loader does not find it.
static char *find_mpi_library(const char *path)
{
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"ldd", (char *)path, NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, NULL,
                      NULL))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *arrow = strstr(g_strstrip(*line), " => ");
        if (!arrow || !reef_is_mpi_library(*line))
            continue;
        const char *found = arrow + strlen(" => ");
        const char *address = g_strrstr(found, " (0x");
        return address ? g_strndup(found, (size_t)(address - found))
                       : g_strndup(*line, (size_t)(arrow - *line));
    }
    return NULL;
}

char *reef_examine_program(struct reef_doctor *doctor, const char *program)
{
    struct binary binary = read_binary(program);
    char *library = binary.is_dynamic ? find_mpi_library(program) : NULL;
    if (!binary.is_elf)
        reef_find(doctor, REEF_LIMITED, "Program", "Name the binary that it starts.",
                  "%s is a script, or cannot be read.", program);
    else if (!binary.is_dynamic)
        reef_find(doctor, REEF_FAILS, "Program", "Link it without -static.",
                  "%s is linked statically, so nothing can be preloaded into it.", program);
    else if (gains_rights(program))
        reef_find(doctor, REEF_FAILS, "Program", "Trace a plain copy of it.",
                  "%s gains rights when it starts, so the loader preloads nothing into it.", program);
    else if (binary.holds_mpi)
        reef_find(doctor, REEF_FAILS, "Program", "Link it to the shared MPI library.",
                  "%s has MPI linked into it, so its MPI calls pass the collector by.", program);
    else
        reef_find(doctor, binary.has_lines ? REEF_WORKS : REEF_LIMITED, "Program",
                  binary.has_lines ? NULL
                                   : "For lines in the reports, build with -g or install its debug files.",
                  "%s can be traced, %s source lines in it, and is linked to %s.", program,
                  binary.has_lines ? "has" : "has no", library ? library : "no MPI");
    return library;
}
