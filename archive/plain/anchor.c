// Opens an archive with libotf2, which trusts its input: so both files are vetted first.
#include "archive/plain/definition_callbacks.h"

#include <stdio.h>

// libotf2 returns only its last error. The first says whether the system failed it.
static _Thread_local OTF2_ErrorCode first_error;

static OTF2_ErrorCode keep_first_error(void *data, const char *file, uint64_t line, const char *function,
                                       OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)data, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (first_error <= OTF2_SUCCESS)
        first_error = code;
    return code;
}

// Messages name the file that the user can see.
static bool refuse(const struct reef_store *store, const char *name, const char *cause, GError **error)
{
    g_autofree char *path = store->name ? reef_store_path(store, &(struct reef_stored_file){.name = name})
                                        : g_strdup_printf("%s: %s", store->folder, name);
    return reef_fail(error, "%s: %s", path, cause);
}

static const char *read_text(struct reef_bytes *bytes)
{
    const char *text = (const char *)bytes->at;
    while (reef_read_fixed(bytes, 1) != 0)
        continue;
    return bytes->failed ? "" : text;
}

static bool is_chunk_size(uint64_t size)
{
    return size >= OTF2_CHUNK_SIZE_MIN && size <= OTF2_CHUNK_SIZE_MAX;
}

// Returns what is wrong with it, or NULL.
static const char *parse_anchor(const GByteArray *file, struct reef_anchor *anchor)
{
    enum { FIRST_WITH_PROPERTIES = 2, VERSIONS_SIZE = 4 };
    static const char magic[] = "OTF2";
    struct reef_bytes bytes = {file->data, file->data + file->len, false};
    uint64_t mark = reef_read_fixed(&bytes, 2) >> 8;
    if (strcmp(read_text(&bytes), magic) != 0)
        return "not the anchor file of an OTF2 archive";
    if (mark == REEF_BIG_ENDIAN_MARK)
        return "written on a big-endian machine, which is not supported";
    uint64_t version = reef_read_fixed(&bytes, 1);
    reef_read_fixed(&bytes, VERSIONS_SIZE);
    anchor->event_chunk_size = reef_read_fixed(&bytes, 8);
    anchor->definition_chunk_size = reef_read_fixed(&bytes, 8);
    uint64_t substrate = reef_read_fixed(&bytes, 1);
    reef_read_fixed(&bytes, 1); // compression
    reef_read_fixed(&bytes, 8); // locations
    reef_read_fixed(&bytes, 8); // definitions
    read_text(&bytes);          // machine
    g_strlcpy(anchor->creator, read_text(&bytes), sizeof anchor->creator);
    anchor->is_ours = g_str_has_prefix(anchor->creator, "reeftrace ");
    read_text(&bytes); // description
    uint64_t properties = version >= FIRST_WITH_PROPERTIES ? reef_read_fixed(&bytes, 4) : 0;
    for (uint64_t i = 0; i < 2 * properties && !bytes.failed; i++)
        read_text(&bytes);
    if (bytes.failed || !memchr(bytes.at, REEF_END_OF_FILE, reef_bytes_left(&bytes)) ||
        !is_chunk_size(anchor->event_chunk_size) || !is_chunk_size(anchor->definition_chunk_size))
        return "cut short or damaged";
    return substrate == OTF2_SUBSTRATE_POSIX
               ? NULL
               : "its events are in SION files or nowhere, which is not supported";
}

static bool vet_anchor(const struct reef_store *store, struct reef_store_reader *files,
                       struct reef_anchor *anchor, GError **error)
{
    g_autoptr(GByteArray) file = reef_store_load(files, reef_store_find(store, REEF_STORED_ANCHOR), error);
    const char *trouble = file ? parse_anchor(file, anchor) : NULL;
    return trouble ? refuse(store, REEF_STORED_ANCHOR, trouble, error) : file != NULL;
}

// libotf2 would read as many members as a group claims.
static bool is_sound_definition(void *context, uint8_t type, struct reef_bytes fields)
{
    enum { GROUP = 18 };
    (void)context;
    if (type != GROUP)
        return true;
    for (const char *field = "wwb"; *field; field++)
        reef_read_field(&fields, *field);
    for (uint64_t members = reef_unpack(&fields, 4); members > 0 && !fields.failed; members--)
        reef_unpack(&fields, 8);
    return !fields.failed;
}

static bool vet_definitions(const struct reef_store *store, struct reef_store_reader *files,
                            uint64_t chunk_size, GError **error)
{
    const struct reef_stored_file *stored = reef_store_find(store, REEF_STORED_DEFINITIONS);
    if (!stored)
        return refuse(store, REEF_STORED_DEFINITIONS, "the archive's definitions are missing", error);
    g_autoptr(GByteArray) file = reef_store_load(files, stored, error);
    return file && (reef_walk_definitions(file, chunk_size, is_sound_definition, NULL) ||
                    refuse(store, REEF_STORED_DEFINITIONS, "cut short or damaged", error));
}

static bool blame(const struct reef_store *store, const char *name, const char *damage, GError **error)
{
    bool is_errno = first_error >= OTF2_ERROR_E2BIG && first_error <= OTF2_ERROR_EXDEV;
    g_autofree char *failure = g_strconcat("cannot read: ", OTF2_Error_GetDescription(first_error), NULL);
    return refuse(store, name, is_errno ? failure : damage, error);
}

static bool collect(const struct reef_store *store, OTF2_Reader *reader,
                    struct reef_otf2_definitions *definitions, GError **error)
{
    if (!reader)
        return blame(store, REEF_STORED_ANCHOR, "damaged, or too new for OTF2 " OTF2_VERSION, error);
    OTF2_ErrorCode code = OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    if (code == OTF2_SUCCESS)
        code = reef_otf2_collect_definitions(reader, definitions);
    reef_otf2_definitions_index(definitions);
    g_autofree char *cause = g_strconcat("damaged: ", OTF2_Error_GetDescription(code), NULL);
    return code == OTF2_SUCCESS || blame(store, REEF_STORED_DEFINITIONS, cause, error);
}

// libotf2 reads only from disk, so it gets copies of a packed archive's two files in `scratch`.
static bool read_from(const struct reef_store *store, const char *scratch,
                      struct reef_otf2_definitions *definitions, GError **error)
{
    g_autoptr(reef_store_reader) files = reef_store_reader_new(store);
    const struct reef_stored_file *anchor = reef_store_find(store, REEF_STORED_ANCHOR);
    if (!vet_anchor(store, files, &definitions->anchor, error) ||
        !vet_definitions(store, files, definitions->anchor.definition_chunk_size, error))
        return false;
    if (scratch &&
        !(reef_store_extract(files, anchor, scratch, error) &&
          reef_store_extract(files, reef_store_find(store, REEF_STORED_DEFINITIONS), scratch, error)))
        return false;
    g_autofree char *path =
        scratch ? g_build_filename(scratch, anchor->name, NULL) : reef_store_path(store, anchor);
    reef_store_reader_close_files(files);
    first_error = OTF2_SUCCESS;
    OTF2_Error_RegisterCallback(keep_first_error, NULL);
    OTF2_Reader *reader = OTF2_Reader_Open(path);
    bool is_read = collect(store, reader, definitions, error);
    OTF2_Reader_Close(reader);
    OTF2_Error_RegisterCallback(NULL, NULL);
    return is_read;
}

static void remove_scratch(const char *folder)
{
    for (const char *const *name =
             (const char *const[]){REEF_STORED_ANCHOR, REEF_STORED_DEFINITIONS, "", NULL};
         *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        remove(path);
    }
}

struct reef_otf2_definitions *reef_otf2_definitions_read(const struct reef_store *store, GError **error)
{
    // libotf2 has one error handler for all threads.
    static GMutex mutex;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&mutex);
    g_autofree char *scratch =
        store->name ? NULL : g_build_filename(g_get_tmp_dir(), "reeftrace-XXXXXX", NULL);
    if (scratch && !g_mkdtemp(scratch)) {
        reef_fail_errno(error, g_get_tmp_dir(), "make a temporary folder");
        return NULL;
    }
    g_autoptr(reef_otf2_definitions) definitions = reef_otf2_definitions_new();
    bool is_read = read_from(store, scratch, definitions, error);
    if (scratch)
        remove_scratch(scratch);
    return is_read ? g_steal_pointer(&definitions) : NULL;
}
