#include "symbols/names.h"

#include "archive/demangle.h"
#include "archive/kept_names.h"
#include "archive/recent.h"
#include "symbols/binary.h"

#include <stdatomic.h>

enum { RECENT_BITS = 13 };

struct reef_names {
    const struct reef_trace *trace;
    GMutex mutex;
    GHashTable *binaries;  // by their module's identity
    GHashTable *places;    // struct known_place
    GHashTable *functions; // by the bytes of their identity
    GPtrArray *all_places;
    GStringChunk *texts;
    // Every frame of every sample is looked up, by all threads. These need no lock.
    const struct known_place *_Atomic *recent;
};

struct known_place {
    struct reef_key key; // the module's identity or a stand-in's name, and the offset
    const struct reef_place *place;
};

struct reef_names *reef_names_new(const struct reef_trace *trace)
{
    struct reef_names *names = g_new(struct reef_names, 1);
    *names = (struct reef_names){
        .trace = trace,
        .binaries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)reef_binary_free),
        .places = reef_keyed_new(g_free),
        .functions =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
        .all_places = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(4096),
        .recent = g_malloc0(sizeof *names->recent << RECENT_BITS),
    };
    g_mutex_init(&names->mutex);
    return names;
}

void reef_names_free(struct reef_names *names)
{
    g_hash_table_unref(names->places);
    g_hash_table_unref(names->functions);
    g_hash_table_unref(names->binaries);
    g_ptr_array_unref(names->all_places);
    g_string_chunk_free(names->texts);
    g_free((void *)names->recent);
    g_mutex_clear(&names->mutex);
    g_free(names);
}

static const char *keep(struct reef_names *names, const char *text)
{
    g_autofree char *cut = text && strlen(text) > REEF_MAX_NAME ? g_strndup(text, REEF_MAX_NAME) : NULL;
    return g_string_chunk_insert_const(names->texts, cut ? cut : text ? text : "");
}

static bool is_cudas(const struct reef_function *function)
{
    static const char *const modules[] = {
        "libcuda",          "libcupti",       "libcublas",        "libcudnn", "libcufft",
        "libcurand",        "libcusolver",    "libcusparse",      "libnvrtc", "libnvJitLink",
        "libnvidia-ptxjit", "libnvidia-nvvm", "libnvidia-gpucomp"};
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        if (g_str_has_prefix(function->module, modules[i]))
            return true;
    const char *name = function->name;
    return g_str_has_prefix(name, "libcudart_static") ||
           (g_str_has_prefix(name, "cuda") && g_ascii_isupper(name[4]) && !function->line);
}

static const struct reef_function *intern(struct reef_names *names, struct reef_function function)
{
    function = (struct reef_function){keep(names, function.name), keep(names, function.symbol),
                                      keep(names, function.module), keep(names, function.file),
                                      .line = function.line};
    uintptr_t identity[] = {(uintptr_t)function.name, (uintptr_t)function.module, (uintptr_t)function.file};
    g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
    struct reef_function *known = g_hash_table_lookup(names->functions, key);
    if (!known) {
        known = g_new(struct reef_function, 1);
        *known = function;
        known->is_cudas = is_cudas(known);
        g_hash_table_insert(names->functions, g_bytes_ref(key), known);
    }
    return known;
}

const struct reef_function *reef_names_adopt(struct reef_names *names, struct reef_function function)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&names->mutex);
    return intern(names, function);
}

const char *reef_names_keep(struct reef_names *names, const char *text)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&names->mutex);
    return keep(names, text);
}

// A function must get the same name whether it was inlined or not, so the symbol table has the first word.
static const struct reef_function *function_of(struct reef_names *names, const struct reef_binary *binary,
                                               const struct reef_scope *scope, uint64_t offset,
                                               bool is_inlined)
{
    uint64_t own_code = is_inlined ? scope->own_code : offset;
    const struct reef_symbol *entry = own_code ? reef_extent_holding(binary->symbols, own_code) : NULL;
    const char *linked = entry && entry->name  ? entry->name
                         : scope->linkage_name ? scope->linkage_name
                                               : scope->name;
    g_autofree char *symbol = linked ? reef_plain_symbol(linked) : NULL;
    g_autofree char *name = symbol ? reef_demangle(symbol)
                                   : g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", binary->name,
                                                     entry ? entry->extent.start : offset);
    bool is_plain_fortran = scope->is_fortran && scope->name && !strstr(name, "::");
    return intern(names, (struct reef_function){is_plain_fortran ? scope->name : name, symbol, binary->name,
                                                scope->declared_file, .line = scope->declared_line});
}

static struct reef_place *new_place(struct reef_names *names, uint32_t count)
{
    struct reef_place *place = g_malloc0(sizeof *place + count * sizeof *place->lines);
    place->count = count;
    g_ptr_array_add(names->all_places, place);
    return place;
}

static struct reef_place *describe(struct reef_names *names, const struct reef_binary *binary,
                                   uint64_t offset)
{
    const char *path = binary->module->path;
    g_autoptr(GArray) scopes = reef_scopes_at(binary->source, offset);
    bool is_users =
        binary->module->role == REEF_MODULE_PROGRAM ||
        (scopes->len > 0 && !g_str_has_prefix(path, "/usr/lib") && !g_str_has_prefix(path, "/lib"));
    if (scopes->len == 0)
        g_array_append_val(scopes, (struct reef_scope){0});
    struct reef_place *place = new_place(names, scopes->len);
    place->module = binary->module;
    place->binary = binary;
    place->offset = offset;
    place->is_users = is_users;
    for (guint i = 0; i < scopes->len; i++) {
        const struct reef_scope *scope = &g_array_index(scopes, struct reef_scope, i);
        place->lines[i] =
            (struct reef_source_line){function_of(names, binary, scope, offset, i > 0),
                                      keep(names, scope->file), scope->line, scope->discriminator};
    }
    return place;
}

static struct reef_place *restore(struct reef_names *names, const struct reef_kept_place *kept,
                                  struct reef_code_address code)
{
    struct reef_place *place = new_place(names, kept->count);
    place->module = code.module;
    place->kept = kept;
    place->offset = code.offset;
    place->is_users = kept->is_users;
    for (uint32_t i = 0; i < kept->count; i++) {
        const struct reef_kept_line *line = &kept->lines[i];
        struct reef_function function = {line->name, line->symbol, line->module, line->declared_file,
                                         .line = line->declared_line};
        place->lines[i] = (struct reef_source_line){intern(names, function), keep(names, line->file),
                                                    line->line, line->discriminator};
    }
    return place;
}

static struct reef_key key_of(const char *owner, uint64_t offset)
{
    return REEF_KEY(REEF_WIDE((uintptr_t)owner), REEF_WIDE(offset));
}

static const struct reef_place *stand_in(struct reef_names *names, const char *name)
{
    struct known_place *known = reef_keyed_ensure(names->places, key_of(keep(names, name), 0), sizeof *known);
    if (!known->place) {
        struct reef_place *place = new_place(names, 1);
        place->lines[0] = (struct reef_source_line){intern(names, (struct reef_function){.name = name}),
                                                    keep(names, ""), 0, 0};
        known->place = place;
    }
    return known->place;
}

const struct reef_place *reef_name_stand_in(struct reef_names *names, const char *name)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&names->mutex);
    return stand_in(names, name);
}

static const struct reef_binary *binary_of(struct reef_names *names, const struct reef_module *module)
{
    struct reef_binary *binary = g_hash_table_lookup(names->binaries, module->identity);
    if (!binary) {
        binary = reef_binary_open(module);
        g_hash_table_insert(names->binaries, (void *)module->identity, binary);
    }
    return binary;
}

static const struct reef_place *name_anew(struct reef_names *names, struct reef_code_address code)
{
    const struct reef_kept_place *kept =
        code.module ? reef_kept_place_at(names->trace, code.module->identity, code.offset) : NULL;
    if (!code.module || (names->trace->plain && !kept))
        return stand_in(names, "(unknown)");
    if (code.module->role == REEF_MODULE_COLLECTOR || code.module->role == REEF_MODULE_KERNEL)
        return stand_in(names, code.module->role == REEF_MODULE_KERNEL ? "(vdso)" : "(reeftrace)");
    return kept ? restore(names, kept, code) : describe(names, binary_of(names, code.module), code.offset);
}

const struct reef_place *reef_name_code(struct reef_names *names, struct reef_code_address code)
{
    const char *identity = code.module ? code.module->identity : NULL;
    struct reef_key key = key_of(identity, code.offset);
    const struct known_place *_Atomic *slot =
        &names->recent[reef_slot_of((uintptr_t)identity + code.offset, RECENT_BITS)];
    const struct known_place *recent = atomic_load_explicit(slot, memory_order_acquire);
    if (recent && reef_keys_are_equal(recent->key, key))
        return recent->place;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&names->mutex);
    struct known_place *known = reef_keyed_ensure(names->places, key, sizeof *known);
    if (!known->place)
        known->place = name_anew(names, code);
    atomic_store_explicit(slot, known, memory_order_release);
    return known->place;
}

const struct reef_place *reef_name_frame(struct reef_names *names, struct reef_code_address code,
                                         bool is_innermost)
{
    return code.module || is_innermost ? reef_name_code(names, code)
                                       : reef_name_stand_in(names, "(unknown callers)");
}

const struct reef_place *reef_name_address(struct reef_names *names, uint32_t process, uint64_t address,
                                           uint64_t time_ns)
{
    return reef_name_code(names,
                          reef_code_address_of(reef_process_at(names->trace, process), address, time_ns));
}

static int by_identity(const void *left, const void *right)
{
    return strcmp(((const struct reef_binary *)left)->module->identity,
                  ((const struct reef_binary *)right)->module->identity);
}

void reef_names_add_losses(struct reef_names *names, GArray *losses)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&names->mutex);
    g_autoptr(GList) binaries = g_list_sort(g_hash_table_get_values(names->binaries), by_identity);
    for (const GList *each = binaries; each; each = each->next) {
        const struct reef_binary *binary = each->data;
        struct reef_loss loss = {REEF_NONE, binary->trouble, 1, binary->trouble_text, false};
        if (binary->trouble)
            g_array_append_val(losses, loss);
    }
}
