#include "symbols/symbol_table.h"

#include "archive/encode.h"

#include <dwarf.h>

static void add_symbols(GArray *symbols, const struct reef_elf_file *file)
{
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            int type = GELF_ST_TYPE(entry.st_info);
            const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
            struct reef_symbol symbol = {{entry.st_value, entry.st_value + entry.st_size}, name};
            if ((type == STT_FUNC || type == STT_GNU_IFUNC) && entry.st_shndx != SHN_UNDEF && name && name[0])
                g_array_append_val(symbols, symbol);
        }
    }
}

// Stripping keeps the index of the unwind table, which lists in order where every function starts.
struct unwind_index {
    struct reef_bytes entries;
    uint64_t address;
};
enum { UNWIND_ENTRY = 8 };

static struct unwind_index find_unwind_index(const struct reef_elf_file *binary)
{
    enum {
        USUAL_HEAD = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 | DW_EH_PE_udata4 << 16 |
                     (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24
    };
    GElf_Phdr segment;
    for (int i = 0; binary && gelf_getphdr(binary->elf, i, &segment); i++) {
        size_t size;
        const uint8_t *start =
            segment.p_type == PT_GNU_EH_FRAME ? reef_elf_bytes_at(binary, segment.p_vaddr, &size) : NULL;
        if (!start)
            continue;
        struct reef_bytes index = {start, start + size, false};
        if (reef_read_fixed(&index, 4) != USUAL_HEAD)
            continue;
        reef_read_fixed(&index, 4);
        uint64_t count = reef_read_fixed(&index, 4);
        index.end = index.at + MIN(count, reef_bytes_left(&index) / UNWIND_ENTRY) * UNWIND_ENTRY;
        return (struct unwind_index){index, segment.p_vaddr};
    }
    return (struct unwind_index){0};
}

// UINT64_MAX after the last.
static uint64_t next_start(struct unwind_index *index)
{
    return reef_bytes_left(&index->entries) == 0
               ? UINT64_MAX
               : index->address + (uint64_t)(int32_t)reef_read_fixed(&index->entries, UNWIND_ENTRY);
}

// Of several names for one function, the one that people write comes first: malloc, or MPI_Send.
static int by_address_and_merit(const void *left, const void *right)
{
    const struct reef_symbol *a = left;
    const struct reef_symbol *b = right;
    if (a->extent.start != b->extent.start)
        return reef_extent_order(a, b);
    // A version behind one @ is kept only for old programs, as cfree is.
    int order =
        (strchr(a->name, '@') && !strstr(a->name, "@@")) - (strchr(b->name, '@') && !strstr(b->name, "@@"));
    order = order ? order : reef_compare(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : reef_compare(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return order ? order : strcmp(a->name, b->name);
}

// A library may have hundreds of thousands. Dealing them into ranges of addresses first leaves a few to sort
// at a time.
static GArray *sorted(const GArray *symbols)
{
    enum { SYMBOLS_A_RANGE = 4 };
    const struct reef_symbol *all = (const struct reef_symbol *)symbols->data;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (guint i = 0; i < symbols->len; i++) {
        lowest = MIN(lowest, all[i].extent.start);
        highest = MAX(highest, all[i].extent.start);
    }
    guint ranges = symbols->len / SYMBOLS_A_RANGE + 2;
    unsigned shift = 0;
    while ((highest - lowest) >> shift >= ranges)
        shift++;
    g_autofree guint *next = g_new0(guint, ranges + 1);
    for (guint i = 0; i < symbols->len; i++)
        next[((all[i].extent.start - lowest) >> shift) + 1]++;
    for (guint range = 1; range < ranges; range++)
        next[range] += next[range - 1];
    GArray *result =
        g_array_set_size(g_array_sized_new(FALSE, FALSE, sizeof *all, symbols->len), symbols->len);
    struct reef_symbol *dealt = (struct reef_symbol *)result->data;
    for (guint i = 0; i < symbols->len; i++)
        dealt[next[(all[i].extent.start - lowest) >> shift]++] = all[i];
    for (guint range = 0, first = 0; range < ranges; first = next[range++])
        if (next[range] - first > 1)
            qsort(dealt + first, next[range] - first, sizeof *dealt, by_address_and_merit);
    return result;
}

// Of those that overlap, the first stays.
static GArray *merged(const GArray *named, struct unwind_index index)
{
    guint most = named->len + (guint)(reef_bytes_left(&index.entries) / UNWIND_ENTRY);
    GArray *symbols = g_array_sized_new(FALSE, FALSE, sizeof(struct reef_symbol), most);
    struct reef_symbol *all = (struct reef_symbol *)g_array_set_size(symbols, most)->data;
    guint kept = 0;
    uint64_t unnamed = next_start(&index);
    for (guint i = 0; i < named->len || unnamed != UINT64_MAX;) {
        struct reef_symbol next = {{unnamed, unnamed}, NULL};
        if (i < named->len && g_array_index(named, struct reef_symbol, i).extent.start <= unnamed)
            next = g_array_index(named, struct reef_symbol, i++);
        else
            unnamed = next_start(&index);
        if (kept == 0 || next.extent.start >= MAX(all[kept - 1].extent.end, all[kept - 1].extent.start + 1))
            all[kept++] = next;
    }
    return g_array_set_size(symbols, kept);
}

GArray *reef_symbol_table_new(const struct reef_elf_file *binary, const struct reef_elf_file *debug)
{
    enum { LAST_FUNCTION_SIZE = 1 << 20 };
    g_autoptr(GArray) listed = g_array_new(FALSE, FALSE, sizeof(struct reef_symbol));
    add_symbols(listed, binary);
    add_symbols(listed, debug);
    g_autoptr(GArray) named = sorted(listed);
    GArray *symbols = merged(named, find_unwind_index(binary));
    struct reef_symbol *all = (struct reef_symbol *)symbols->data;
    for (guint i = 0; i < symbols->len; i++) {
        if (all[i].extent.end > all[i].extent.start)
            continue;
        // Without a size, a name could end up on its neighbour's code, unless the unwind table parts them.
        all[i].name = binary ? all[i].name : NULL;
        all[i].extent.end =
            i + 1 < symbols->len ? all[i + 1].extent.start : all[i].extent.start + LAST_FUNCTION_SIZE;
    }
    return symbols;
}

char *reef_plain_symbol(const char *symbol)
{
    // An OpenMP region is a function of its own.
    static const char region[] = "._omp_fn.";
    const char *end = symbol[0] == '.' ? symbol + strcspn(symbol, "@") : symbol + strcspn(symbol, ".@");
    while (g_str_has_prefix(end, region))
        end += strlen(region) + strspn(end + strlen(region), "0123456789");
    return g_strndup(symbol, MAX((size_t)(end - symbol), 1));
}
