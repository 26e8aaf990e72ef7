#include "symbols/binary.h"

#include <errno.h>

static bool is_the_one_that_ran(const struct reef_elf_file *file, const struct reef_module *module)
{
    if (module->build_id[0])
        return strcmp(file->build_id, module->build_id) == 0;
    return !file->build_id[0] && file->size == module->file_size && file->modified_ns == module->modified_ns;
}

static void open_files(struct reef_binary *binary)
{
    const struct reef_module *module = binary->module;
    binary->code = reef_elf_file_open(module->path);
    const char *cause = binary->code ? NULL : g_strerror(errno);
    if (binary->code && !is_the_one_that_ran(binary->code, module))
        g_clear_pointer(&binary->code, reef_elf_file_close);
    binary->source = reef_dwarf_open(binary->code);
    if (!binary->source) {
        binary->debug = reef_find_debug_file(module->path, module->build_id, binary->code);
        binary->source = reef_dwarf_open(binary->debug);
    }
    if (binary->code || binary->debug)
        return;
    binary->trouble = cause ? "binary_missing" : "binary_changed";
    binary->trouble_text =
        cause
            ? g_strdup_printf("%s cannot be read (%s), so its functions have no names", module->path, cause)
            : g_strdup_printf("%s has changed since the run (its %s differs), so its functions have no names",
                              module->path, module->build_id[0] ? "build id" : "size or time");
}

struct reef_binary *reef_binary_open(const struct reef_module *module)
{
    struct reef_binary *binary = g_new0(struct reef_binary, 1);
    binary->module = module;
    binary->name = g_path_get_basename(module->path);
    if (module->role != REEF_MODULE_KERNEL && module->role != REEF_MODULE_COLLECTOR)
        open_files(binary);
    binary->symbols = reef_symbol_table_new(binary->code, binary->debug);
    // A job may have more libraries than we may have descriptors.
    reef_elf_file_release(binary->code);
    reef_elf_file_release(binary->debug);
    return binary;
}

void reef_binary_free(struct reef_binary *binary)
{
    g_array_unref(binary->symbols);
    reef_dwarf_free(binary->source);
    reef_elf_file_close(binary->code);
    reef_elf_file_close(binary->debug);
    g_free(binary->trouble_text);
    g_free(binary->name);
    g_free(binary);
}
