#include "tracer/cpu/eh_frame.h"

#include "tracer/cpu/peek.h"

#include <dwarf.h>

enum { LONGEST_ENTRY = 1 << 20, LONGEST_AUGMENTATION = 8 };

__attribute__((no_sanitize("address"))) static uint8_t next_byte(struct reef_eh_reader *reader)
{
    reader->failed |= reader->at >= reader->end;
    if (!reader->failed && reader->at - reader->tables.lasting_start < reader->tables.lasting_size)
        return *(const uint8_t *)reader->at++;
    if (!reader->failed && reader->at - reader->window_start >= reader->window_size) {
        reader->window_start = reader->at;
        reader->window_size = reef_peek_some(reader->at, reader->window, sizeof reader->window);
        reader->failed = reader->window_size == 0;
    }
    return reader->failed ? 0 : reader->window[reader->at++ - reader->window_start];
}

uint64_t reef_eh_fixed(struct reef_eh_reader *reader, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)next_byte(reader) << 8 * i;
    return value;
}

static uint64_t read_leb128(struct reef_eh_reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = next_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
    }
    reader->failed = true;
    return 0;
}

uint64_t reef_eh_unsigned(struct reef_eh_reader *reader)
{
    return read_leb128(reader, false);
}

int64_t reef_eh_signed(struct reef_eh_reader *reader)
{
    return (int64_t)read_leb128(reader, true);
}

static uintptr_t read_pointer(struct reef_eh_reader *reader, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? reader->at : 0;
    switch (encoding & 0x0f) {
    case DW_EH_PE_sdata4:
        return base + (uintptr_t)(int32_t)reef_eh_fixed(reader, 4);
    case DW_EH_PE_udata4:
        return base + reef_eh_fixed(reader, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_sdata8:
    case DW_EH_PE_udata8:
        return base + reef_eh_fixed(reader, 8);
    default:
        reader->failed = true;
        return 0;
    }
}

static void seek(struct reef_eh_reader *reader, uintptr_t address)
{
    reader->at = address;
    reader->end = UINTPTR_MAX;
}

// Moves to a record's content, and bounds the reader by it.
static void open_record(struct reef_eh_reader *reader, uintptr_t address)
{
    seek(reader, address);
    uint64_t size = reef_eh_fixed(reader, 4);
    reader->failed |= size > LONGEST_ENTRY;
    reader->end = reader->at + size;
}

// The index is sorted by function. Linkers write it in one encoding only.
static uintptr_t search_index(struct reef_eh_reader *reader, uintptr_t index, uintptr_t address)
{
    enum { VERSION = 1, ROW_SIZE = 8 };
    seek(reader, index);
    uint8_t head[4];
    for (size_t i = 0; i < sizeof head; i++)
        head[i] = next_byte(reader);
    if (head[0] != VERSION || head[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    read_pointer(reader, head[1]);
    uintptr_t high = read_pointer(reader, head[2]);
    uintptr_t table = reader->at;
    uintptr_t found = 0;
    for (uintptr_t low = 0; low < high && !reader->failed;) {
        // The last few rows fit the window, so they are read from the left.
        uintptr_t middle = (high - low) * ROW_SIZE <= sizeof reader->window ? low : low + (high - low) / 2;
        seek(reader, table + middle * ROW_SIZE);
        if (index + read_pointer(reader, DW_EH_PE_sdata4) > address) {
            high = middle;
        } else {
            found = index + read_pointer(reader, DW_EH_PE_sdata4);
            low = middle + 1;
        }
    }
    return found;
}

static void read_augmentation(struct reef_eh_reader *reader, const char *letters, struct reef_eh_entry *entry)
{
    uint64_t size = reef_eh_unsigned(reader);
    uintptr_t end = reader->at + size;
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->pointer_encoding = next_byte(reader);
        else if (*letters == 'P')
            read_pointer(reader, next_byte(reader));
        else if (*letters == 'L')
            next_byte(reader);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
    reader->at = end;
}

static void read_shared_part(struct reef_eh_reader *reader, uintptr_t address, struct reef_eh_entry *entry)
{
    open_record(reader, address);
    uint64_t id = reef_eh_fixed(reader, 4);
    uint8_t version = next_byte(reader);
    char letters[LONGEST_AUGMENTATION + 1] = "";
    for (size_t i = 0; i < LONGEST_AUGMENTATION && (letters[i] = (char)next_byte(reader));)
        i++;
    entry->has_augmentation = letters[0] == 'z';
    reader->failed |= id != 0 || (version != 1 && version != 3) || (letters[0] && !entry->has_augmentation);
    entry->code_factor = reef_eh_unsigned(reader);
    entry->data_factor = reef_eh_signed(reader);
    entry->return_column = version == 1 ? next_byte(reader) : reef_eh_unsigned(reader);
    if (entry->has_augmentation)
        read_augmentation(reader, letters + 1, entry);
    entry->shared_start = reader->at;
    entry->shared_end = reader->end;
}

bool reef_eh_find(struct reef_eh_reader *reader, uintptr_t address, struct reef_eh_entry *entry)
{
    uintptr_t index = reader->tables.index;
    uintptr_t record = index ? search_index(reader, index, address) : 0;
    if (!record)
        return false;
    open_record(reader, record);
    *entry = (struct reef_eh_entry){.own_end = reader->end};
    uint64_t back = reef_eh_fixed(reader, 4);
    uintptr_t rest = reader->at;
    read_shared_part(reader, rest - 4 - back, entry);

    reader->at = rest;
    reader->end = entry->own_end;
    entry->function = read_pointer(reader, entry->pointer_encoding);
    uintptr_t size = read_pointer(reader, entry->pointer_encoding & 0x0f);
    uint64_t skipped = entry->has_augmentation ? reef_eh_unsigned(reader) : 0;
    entry->own_start = reader->at + skipped;
    return !reader->failed && address - entry->function < size;
}
