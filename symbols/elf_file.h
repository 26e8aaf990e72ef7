// Opens ELF files, and finds their separate debug files on this machine's disks.
#ifndef REEF_ELF_FILE_H
#define REEF_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct reef_elf_file {
    Elf *elf;
    int descriptor;
    char *build_id; // in hex; may be empty
    uint64_t size;
    uint64_t modified_ns;
};

// NULL, with errno set, unless it is a regular ELF file.
struct reef_elf_file *reef_elf_file_open(const char *path);
void reef_elf_file_close(struct reef_elf_file *file);

// Gives back the descriptor. The content stays readable.
void reef_elf_file_release(struct reef_elf_file *file);

// The debug file of the binary that was at `path`, or NULL. `binary` is NULL if that is gone.
struct reef_elf_file *reef_find_debug_file(const char *path, const char *build_id,
                                           const struct reef_elf_file *binary);

// The bytes from a loaded address to the end of its segment, or NULL.
const uint8_t *reef_elf_bytes_at(const struct reef_elf_file *file, uint64_t address, size_t *size);

// Whether a loaded address is in the linker's stubs for calls to other binaries.
bool reef_elf_has_stub_at(const struct reef_elf_file *file, uint64_t address);

#endif
