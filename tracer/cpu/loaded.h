// Asks the dynamic loader's list what is loaded where, without its lock. Safe in a signal handler.
#ifndef REEF_CPU_LOADED_H
#define REEF_CPU_LOADED_H

#include "archive/sample_format.h"
#include "tracer/cpu/eh_frame.h"

#include <limits.h>

// What unwinding needs of an executable or a library.
struct reef_image {
    uintptr_t start; // of its code
    uintptr_t end;
    uintptr_t bias; // added to the addresses in its file
    struct reef_eh_tables tables;
    bool is_permanent; // loaded with the program, and so never unloaded
    enum reef_module_role role;
    uintptr_t link_map;
    uintptr_t build_id;
    uint32_t build_id_size;
    uint64_t fingerprint;
};

// What a reader needs to find its file again.
struct reef_image_file {
    char path[PATH_MAX];
    char build_id[2 * REEF_LONGEST_BUILD_ID + 1];
    uint64_t size;
    uint64_t modified_ns;
};

// False if the address is in none. For one thread at a time.
bool reef_find_image(uintptr_t address, struct reef_image *image, struct reef_image_file *file);

// False once it has been unloaded, whatever has taken its place.
bool reef_image_is_loaded(const struct reef_image *image);

#endif
