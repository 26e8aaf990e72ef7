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

// Stripping keeps the index of the unwind table, which lists where every function starts.
static void add_unnamed_functions(GArray *symbols, const struct reef_elf_file *binary)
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
        for (uint64_t count = reef_read_fixed(&index, 4); count > 0 && reef_bytes_left(&index) >= 8;
             count--) {
            uint64_t address = segment.p_vaddr + (uint64_t)(int32_t)reef_read_fixed(&index, 8);
            g_array_append_val(symbols, ((struct reef_symbol){{address, address}, NULL}));
        }
    }
}

// Of several names for one function, the one that people write comes first: malloc, or MPI_Send.
static int by_address_and_merit(const void *left, const void *right)
{
    const struct reef_symbol *a = left;
    const struct reef_symbol *b = right;
    if (a->extent.start != b->extent.start)
        return reef_extent_order(a, b);
    if (!a->name || !b->name)
        return !a->name - !b->name;
    // A version behind one @ is kept only for old programs, as cfree is.
    int order =
        (strchr(a->name, '@') && !strstr(a->name, "@@")) - (strchr(b->name, '@') && !strstr(b->name, "@@"));
    order = order ? order : reef_compare(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : reef_compare(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return order ? order : strcmp(a->name, b->name);
}

GArray *reef_symbol_table_new(const struct reef_elf_file *binary, const struct reef_elf_file *debug)
{
    enum { LAST_FUNCTION_SIZE = 1 << 20 };
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct reef_symbol));
    add_symbols(symbols, binary);
    add_symbols(symbols, debug);
    add_unnamed_functions(symbols, binary);
    g_array_sort(symbols, by_address_and_merit);

    struct reef_symbol *all = (struct reef_symbol *)symbols->data;
    guint kept = 0;
    for (guint i = 0; i < symbols->len; i++)
        if (kept == 0 || all[i].extent.start >= MAX(all[kept - 1].extent.end, all[kept - 1].extent.start + 1))
            all[kept++] = all[i];
    for (guint i = 0; i < kept; i++) {
        if (all[i].extent.end > all[i].extent.start)
            continue;
        // Without a size, a name could end up on its neighbour's code, unless the unwind table parts them.
        all[i].name = binary ? all[i].name : NULL;
        all[i].extent.end = i + 1 < kept ? all[i + 1].extent.start : all[i].extent.start + LAST_FUNCTION_SIZE;
    }
    return g_array_set_size(symbols, kept);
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
