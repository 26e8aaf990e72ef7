#include "fuzz_archives.h"

#include "archive/plain/cursor.h"
#include "archive/plain/pack.h"
#include "archive/plain/packer.h"
#include "viz-export/otf2_export.h"

#include <ftw.h>

enum {
    ANCHOR,
    DEFINITIONS,
    FIRST_LOCAL,
    LOCATIONS = 6,
    FIRST_EVENTS = FIRST_LOCAL + LOCATIONS,
    FILES = FIRST_EVENTS + LOCATIONS
};
enum piece { EVENTS, FRAMED_EVENT, GLOBAL_DEFINITION, LOCAL_DEFINITION, PATCH, CUT, FRAME, INDEX, PIECES };
enum { TRAILER_SIZE = 2, PADDING = 16 };

static GByteArray *sound_files[FILES];

// libotf2 leaks when it turns a file down.
const char *__lsan_default_suppressions(void)
{
    return "leak:libopen-trace-format2\nleak:libotf2\n";
}

static char *path_of(const char *folder, unsigned file)
{
    unsigned location = (file - FIRST_LOCAL) % LOCATIONS;
    if (file < FIRST_LOCAL)
        return g_build_filename(folder, file == ANCHOR ? REEF_STORED_ANCHOR : REEF_STORED_DEFINITIONS, NULL);
    return g_strdup_printf("%s/traces/%" G_GUINT64_FORMAT ".%s", folder,
                           (uint64_t)(location / 3) << 32 | location % 3,
                           file < FIRST_EVENTS ? "def" : "evt");
}

static GByteArray *read_file(const char *folder, unsigned file)
{
    g_autofree char *path = path_of(folder, file);
    char *bytes;
    gsize size;
    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_byte_array_new_take((guint8 *)bytes, size);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static const char *emptied(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    g_mkdir_with_parents(folder, ACCESSPERMS);
    return folder;
}

void fuzz_archives_prepare(const struct reef_trace *sound)
{
    g_autoptr(reef_names) names = reef_names_new(sound);
    struct reef_export export = {.trace = sound, .names = names, .view = &REEF_WHOLE_VIEW, .threads = 1};
    g_assert_true(reef_export_otf2(&export, emptied("archive"), NULL));
    for (unsigned file = 0; file < FILES; file++)
        sound_files[file] = read_file("archive", file < FIRST_LOCAL ? file : FIRST_LOCAL);
}

// Zeros at its end make a short record a whole one.
static void add_record(GByteArray *file, uint8_t type, const uint8_t *data, size_t size)
{
    uint8_t record[2 + UINT8_MAX + PADDING] = {type, (uint8_t)MIN(size + PADDING, REEF_LONG_LENGTH - 1)};
    memcpy(record + 2, data, size);
    g_byte_array_append(file, record, 2U + record[1]);
}

// A lone 5 among the dictionary's records stands for a timestamp.
static void add_events(GByteArray *file, uint8_t step, const uint8_t *data, size_t size)
{
    uint64_t ticks = (uint64_t)file->len * step;
    size_t stamps = size > 0 && data[0] == REEF_TIMESTAMP;
    g_byte_array_append(file, (const uint8_t[]){REEF_TIMESTAMP}, 1);
    g_byte_array_append(file, (const uint8_t *)&ticks, sizeof ticks);
    g_byte_array_append(file, data + stamps, (guint)(size - stamps));
}

static void write_frame(const char *path, const char *first_line, uint8_t stamps, const uint8_t *data,
                        size_t size)
{
    struct reef_packer packer;
    reef_packer_open(&packer, path, first_line, NULL);
    packer.header.starts_chunk = true;
    g_byte_array_append(packer.records, data, (guint)size);
    for (uint64_t difference = 0; difference < stamps; difference++)
        g_array_append_val(packer.differences, difference);
    reef_packer_close(&packer, NULL);
}

// Checksums would stop damage at the door, so these two frames are sound whatever they hold.
static void read_odd_frame(uint8_t stamps, const uint8_t *data, size_t size)
{
    uint8_t chunk[REEF_CHUNK_HEADER_SIZE + UINT8_MAX] = {REEF_CHUNK_HEADER, REEF_LITTLE_ENDIAN_MARK};
    memcpy(chunk + REEF_CHUNK_HEADER_SIZE, data, size);
    emptied("odd/" REEF_PACKED_PARTS);
    write_frame("odd/" REEF_PACKED_PARTS "/0", "", stamps, chunk, REEF_CHUNK_HEADER_SIZE + size);
    struct reef_stored_file file = {.name = "", .size = size, .end = 1};
    struct reef_store store = {.folder = "odd"};
    g_autoptr(reef_store_reader) reader = reef_store_reader_new(&store);
    g_autoptr(GByteArray) joined G_GNUC_UNUSED = reef_store_load(reader, &file, NULL);
    g_auto(reef_cursor) cursor;
    reef_cursor_start(&cursor, reader, &(struct reef_event_files){.are_packed = true}, &file);
    for (struct reef_raw_event event; reef_cursor_next(&cursor, &event);)
        continue;
}

static void read_odd_index(uint8_t files, const uint8_t *data, size_t size)
{
    g_autofree char *line = g_strdup_printf(REEF_PACKED_PREFIX "1 %d\n", files % 4);
    emptied("odd");
    write_frame("odd/" REEF_PACKED_INDEX, line, 0, data, size);
    reef_trace_free(reef_trace_open("odd", NULL));
}

static void apply(GByteArray **files, uint64_t choice, uint8_t flavour, const uint8_t *data, size_t size)
{
    unsigned location = (unsigned)(choice / PIECES % LOCATIONS);
    GByteArray *any = files[choice / PIECES % FILES];
    switch ((enum piece)(choice % PIECES)) {
    case EVENTS:
        add_events(files[FIRST_EVENTS + location], flavour, data, size);
        break;
    case FRAMED_EVENT:
        add_record(files[FIRST_EVENTS + location], flavour & 127, data, size);
        break;
    case GLOBAL_DEFINITION:
        add_record(files[DEFINITIONS], flavour & 63, data, size);
        break;
    case LOCAL_DEFINITION:
        add_record(files[FIRST_LOCAL + location], flavour & 7, data, size);
        break;
    case PATCH:
        for (size_t i = 1; i < size && any->len > 0; i++)
            any->data[(((size_t)data[0] << 8 | flavour) + i - 1) % any->len] = data[i];
        break;
    case CUT:
        g_byte_array_set_size(any, any->len - MIN(any->len, flavour));
        break;
    case FRAME:
        read_odd_frame(flavour, data, size);
        break;
    default:
        read_odd_index(flavour, data, size);
        break;
    }
}

// Windows this small end within every kind of record. A file must read alike through any of them.
static uint64_t walk(const struct reef_store *store, const struct reef_stored_file *file, size_t window_size)
{
    g_autoptr(reef_store_reader) reader = reef_store_reader_new(store);
    g_auto(reef_cursor) cursor;
    reef_cursor_start(&cursor, reader,
                      &(struct reef_event_files){!store->name, OTF2_CHUNK_SIZE_MIN, window_size}, file);
    uint64_t sum = 0;
    for (struct reef_raw_event event; reef_cursor_next(&cursor, &event);)
        sum = sum * 31 + event.type + reef_bytes_left(&event.fields);
    return sum + cursor.ended_well;
}

// A chunk's header must have the number of its last event.
static void count_events(GByteArray *file)
{
    uint64_t events = 0;
    for (size_t at = REEF_CHUNK_HEADER_SIZE; at < file->len;) {
        bool is_stamp = file->data[at] == REEF_TIMESTAMP;
        events += !is_stamp;
        at += is_stamp ? REEF_TIMESTAMP_SIZE : reef_event_size(file->data + at, file->len - at);
    }
    if (file->len >= REEF_CHUNK_HEADER_SIZE)
        memcpy(file->data + REEF_CHUNK_HEADER_SIZE - sizeof events, &events, sizeof events);
}

static void write_file(GByteArray *bytes, unsigned file)
{
    if (file >= FIRST_EVENTS)
        count_events(bytes);
    if (file != ANCHOR)
        g_byte_array_append(bytes, (const uint8_t[]){REEF_END_OF_FILE, REEF_END_OF_BUFFER}, TRAILER_SIZE);
    g_autofree char *path = path_of("archive", file);
    FILE *out = fopen(path, "we");
    fwrite(bytes->data, 1, bytes->len, out);
    fclose(out);
}

static bool pack_and_unpack(GByteArray **files)
{
    g_autoptr(reef_store) plain = reef_store_open("archive", 1, NULL);
    if (!plain || !reef_pack_archive(plain, emptied("packed"), 1, &(uint64_t){0}, NULL))
        return false;
    g_autoptr(reef_store) packed = reef_store_open("packed", 1, NULL);
    g_assert_true(packed && reef_unpack_archive(packed, emptied("unpacked"), 1, NULL));
    for (unsigned file = 0; file < FILES; file++) {
        g_autoptr(GByteArray) back = read_file("unpacked", file);
        g_assert_cmpmem(back->data, back->len, files[file]->data, files[file]->len);
    }
    const struct reef_stored_file *events = reef_store_find_local(plain, 0, ".evt");
    g_assert_true(walk(plain, events, REEF_CHUNK_HEADER_SIZE + 1) ==
                  walk(plain, events, OTF2_CHUNK_SIZE_MIN));
    return true;
}

const char *fuzz_archives_write(struct reef_bytes input)
{
    uint64_t options = reef_read_fixed(&input, 1);
    GByteArray *files[FILES];
    for (unsigned file = 0; file < FILES; file++)
        files[file] = g_byte_array_append(g_byte_array_new(), sound_files[file]->data,
                                          sound_files[file]->len - (file == ANCHOR ? 0 : TRAILER_SIZE));
    // Under another creator's name, it is read as other tools' archives are.
    if (options & 1)
        *(char *)memmem(files[ANCHOR]->data, files[ANCHOR]->len, "reeftrace", strlen("reeftrace")) = 'b';
    while (reef_bytes_left(&input) > 0) {
        uint64_t choice = reef_read_fixed(&input, 1);
        uint8_t flavour = (uint8_t)reef_read_fixed(&input, 1);
        size_t size = reef_read_fixed(&input, 1);
        size = MIN(size, reef_bytes_left(&input));
        apply(files, choice, flavour, input.at, size);
        input.at += size;
    }
    for (unsigned file = 0; file < FILES; file++)
        write_file(files[file], file);
    bool is_packed = (options & 6) == 6 && pack_and_unpack(files);
    for (unsigned file = 0; file < FILES; file++)
        g_byte_array_unref(files[file]);
    return is_packed ? "packed" : "archive";
}
