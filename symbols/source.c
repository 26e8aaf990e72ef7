#include "symbols/source.h"

#include "symbols/extents.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { DEEPEST_NESTING = 128 };
enum { CALL_DISCRIMINATOR = 0x2136 }; // DW_AT_GNU_discriminator, which dwarf.h lacks

struct unit {
    Dwarf_Die with_lines;
    Dwarf_Die with_functions; // another one only with split DWARF
    bool is_fortran;
    bool is_from_clang;
    GArray *functions;    // struct covered; made on first use
    GHashTable *own_code; // by a function's abstract entry
};

struct covered {
    struct reef_extent extent;
    struct unit *unit;
    Dwarf_Die function;
};

struct reef_dwarf {
    Dwarf *dwarf;
    GPtrArray *units;
    GArray *covered; // by the units. Clang writes no such index itself
    GStringChunk *paths;
};

static void free_unit(void *data)
{
    struct unit *unit = data;
    g_clear_pointer(&unit->functions, g_array_unref);
    g_clear_pointer(&unit->own_code, g_hash_table_unref);
    g_free(unit);
}

// Returns the first address. Code that the linker has discarded is left at 0.
static uint64_t add_ranges(GArray *all, struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    uint64_t first = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start == 0 || start >= end)
            continue;
        g_array_append_val(all, ((struct covered){{start, end}, unit, *die}));
        first = first ? first : start;
    }
    return first;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? (uint32_t)number : 0;
}

struct reef_dwarf *reef_dwarf_open(const struct reef_elf_file *file)
{
    Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf)
        return NULL;
    struct reef_dwarf *source = g_new(struct reef_dwarf, 1);
    *source =
        (struct reef_dwarf){dwarf, g_ptr_array_new_with_free_func(free_unit),
                            g_array_new(FALSE, FALSE, sizeof(struct covered)), g_string_chunk_new(4096)};
    Dwarf_Die die;
    for (Dwarf_CU *each = NULL; dwarf_get_units(dwarf, each, &each, NULL, NULL, &die, NULL) == 0;) {
        struct unit *unit = g_new(struct unit, 1);
        *unit = (struct unit){.with_lines = die, .with_functions = die};
        g_ptr_array_add(source->units, unit);
        if (die.addr)
            add_ranges(source->covered, unit, &die);
    }
    g_array_sort(source->covered, reef_extent_order);
    if (source->covered->len == 0)
        g_clear_pointer(&source, reef_dwarf_free);
    return source;
}

void reef_dwarf_free(struct reef_dwarf *source)
{
    if (!source)
        return;
    g_ptr_array_unref(source->units);
    g_array_unref(source->covered);
    g_string_chunk_free(source->paths);
    dwarf_end(source->dwarf);
    g_free(source);
}

static void *origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin) ? origin.addr
                                                                                          : NULL;
}

// Functions may be inside namespaces, modules, types and other functions.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static void find_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    if (depth == DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        uint64_t start = tag == DW_TAG_subprogram ? add_ranges(unit->functions, unit, &die) : 0;
        if (start && origin_of(&die))
            g_hash_table_insert(unit->own_code, origin_of(&die), GSIZE_TO_POINTER(start));
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type)
            find_functions(unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(struct unit *unit)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->with_lines.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        unit->with_functions = split;
    int language = dwarf_srclang(&unit->with_functions);
    const char *producer = text_of(&unit->with_functions, DW_AT_producer);
    unit->is_fortran = language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
                       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
                       language == DW_LANG_Fortran08;
    unit->is_from_clang = producer && strstr(producer, "clang");
    unit->functions = g_array_new(FALSE, FALSE, sizeof(struct covered));
    unit->own_code = g_hash_table_new(NULL, NULL);
    find_functions(unit, &unit->with_functions, 0);
    g_array_sort(unit->functions, reef_extent_order);
}

static const char *full_path(struct reef_dwarf *source, struct unit *unit, const char *path)
{
    const char *folder = text_of(&unit->with_lines, DW_AT_comp_dir);
    if (!path || (path[0] != '/' && !(folder && folder[0] == '/')))
        return path;
    g_autofree char *full = g_canonicalize_filename(path, path[0] == '/' ? "/" : folder);
    return g_string_chunk_insert_const(source->paths, full);
}

// Not dwarf_decl_file: in elfutils 0.188 it misses the file that DWARF 5 numbers 0.
static const char *file_of(struct reef_dwarf *source, struct unit *unit, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die owner;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return NULL;
    return full_path(source, unit, dwarf_filesrc(files, index, NULL, NULL));
}

// Clang packs further numbers into a discriminator, of which its profiles use the first.
static uint32_t base_discriminator(const struct unit *unit, uint32_t packed)
{
    if (!unit->is_from_clang || packed & 1)
        return 0;
    packed >>= 1;
    return packed & 0x20 ? (packed >> 1 & 0xfe0) | (packed & 0x1f) : packed & 0x1f;
}

static struct reef_scope describe(struct reef_dwarf *source, struct unit *unit, Dwarf_Die *function)
{
    const char *linkage_name = text_of(function, DW_AT_linkage_name);
    return (struct reef_scope){
        .name = text_of(function, DW_AT_name),
        .linkage_name = linkage_name ? linkage_name : text_of(function, DW_AT_MIPS_linkage_name),
        .own_code = GPOINTER_TO_SIZE(g_hash_table_lookup(unit->own_code, origin_of(function))),
        .is_fortran = unit->is_fortran,
        .declared_file = file_of(source, unit, function, DW_AT_decl_file),
        .declared_line = number_of(function, DW_AT_decl_line),
    };
}

// Moves to the inlined call within `die` that holds the address. Blocks without addresses are searched too.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool descend(Dwarf_Die *die, uint64_t address, unsigned depth)
{
    Dwarf_Die child;
    if (depth == DEEPEST_NESTING || dwarf_child(die, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        Dwarf_Die found = child;
        if (tag == DW_TAG_inlined_subroutine
                ? dwarf_haspc(&child, address) > 0
                : tag == DW_TAG_lexical_block && descend(&found, address, depth + 1)) {
            *die = found;
            return true;
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static void find_line(struct reef_dwarf *source, struct unit *unit, uint64_t address,
                      struct reef_scope *scope)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->with_lines, address);
    int line;
    unsigned discriminator;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linediscriminator(row, &discriminator) != 0)
        return;
    scope->file = full_path(source, unit, dwarf_linesrc(row, NULL, NULL));
    scope->line = (uint32_t)line;
    scope->discriminator = base_discriminator(unit, discriminator);
}

GArray *reef_scopes_at(struct reef_dwarf *source, uint64_t address)
{
    GArray *scopes = g_array_new(FALSE, FALSE, sizeof(struct reef_scope));
    const struct covered *covered = source ? reef_extent_holding(source->covered, address) : NULL;
    if (!covered)
        return scopes;
    struct unit *unit = covered->unit;
    if (!unit->functions)
        index_unit(unit);
    struct reef_scope scope = {0};
    covered = reef_extent_holding(unit->functions, address);
    if (covered) {
        Dwarf_Die die = covered->function;
        scope = describe(source, unit, &die);
        while (scopes->len < DEEPEST_NESTING && descend(&die, address, 0)) {
            scope.file = file_of(source, unit, &die, DW_AT_call_file);
            scope.line = number_of(&die, DW_AT_call_line);
            scope.discriminator = base_discriminator(unit, number_of(&die, CALL_DISCRIMINATOR));
            g_array_append_val(scopes, scope);
            scope = describe(source, unit, &die);
        }
    }
    find_line(source, unit, address, &scope);
    return g_array_append_val(scopes, scope);
}
