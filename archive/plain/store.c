#include "archive/plain/store.h"

#include "archive/input.h"
#include "archive/relay.h"

#include <errno.h>
#include <inttypes.h>

#define ANCHOR_SUFFIX ".otf2"

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

// Sets `*anchor` to one of them.
static unsigned count_anchors(const char *folder, char **anchor)
{
    if (has_file(folder, REEF_STORED_ANCHOR)) {
        *anchor = g_strdup(REEF_STORED_ANCHOR);
        return 1;
    }
    g_autoptr(GPtrArray) names = reef_list_folder(folder, NULL);
    unsigned count = 0;
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (name[0] != '.' && g_str_has_suffix(name, ANCHOR_SUFFIX) && count++ == 0)
            *anchor = g_strdup(name);
    }
    return count;
}

bool reef_is_otf2(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *anchor = NULL;
    if (path[0] == 0)
        return false;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_str_has_suffix(name, ANCHOR_SUFFIX) || strcmp(name, REEF_PACKED_INDEX) == 0;
    return !has_file(path, REEF_ANCHOR_FILE) &&
           (has_file(path, REEF_PACKED_INDEX) || count_anchors(path, &anchor) > 0);
}

bool reef_holds_events(const char *name)
{
    return g_str_has_prefix(name, REEF_STORED_NAME "/") && g_str_has_suffix(name, ".evt");
}

// What follows the archive's name in the name of one of its files, or NULL.
static const char *suffix_after(const char *name, const char *archive)
{
    const char *rest = g_str_has_prefix(name, archive) ? name + strlen(archive) : "";
    return rest[0] == '.' || rest[0] == '/' ? rest : NULL;
}

bool reef_is_otf2_file(const char *name)
{
    static const char *const suffixes[] = {ANCHOR_SUFFIX, ".def", ".marker", NULL};
    const char *rest = suffix_after(name, REEF_STORED_NAME);
    return rest && (rest[0] == '/' || g_strv_contains(suffixes, rest) || g_str_has_suffix(rest, ".thumb"));
}

int reef_compare_stored_files(const void *left, const void *right)
{
    const char *a = ((const struct reef_stored_file *)left)->name;
    const char *b = ((const struct reef_stored_file *)right)->name;
    int order = reef_holds_events(a) - reef_holds_events(b);
    order = order ? order : (strlen(a) > strlen(b)) - (strlen(a) < strlen(b));
    return order ? order : strcmp(a, b);
}

char *reef_store_path(const struct reef_store *store, const struct reef_stored_file *file)
{
    const char *rest = reef_is_otf2_file(file->name) ? file->name + strlen(REEF_STORED_NAME) : NULL;
    g_autofree char *name = !store->name ? g_strdup_printf(REEF_PACKED_PARTS "/%u", file->part)
                            : rest       ? g_strconcat(store->name, rest, NULL)
                                         : g_strdup(file->name);
    return g_build_filename(store->folder, name, NULL);
}

static void add_file(struct reef_store *store, const char *name)
{
    struct reef_stored_file file = {.name = g_string_chunk_insert(store->names, name)};
    g_array_append_val(store->files, file);
}

struct sizing {
    struct reef_store *store;
    GArray *regular;
};

static bool put_size(void *context, struct reef_reading *reading, uint32_t index, GByteArray *parcel,
                     GError **error)
{
    (void)reading;
    const struct reef_store *store = ((const struct sizing *)context)->store;
    const struct reef_stored_file *file = reef_stored_file_at(store, index);
    g_autofree char *path = reef_store_path(store, file);
    struct stat info;
    // A link beside the archive may lead to where only its maker could go.
    if (!reef_look_at(path, &info, NULL))
        return (errno == EACCES && !reef_is_otf2_file(file->name)) || reef_fail_errno(error, path, "open");
    if (S_ISREG(info.st_mode))
        reef_put_number(parcel, (uint64_t)info.st_size);
    return true;
}

static bool take_size(void *context, uint32_t index, struct reef_bytes *bytes, GError **error)
{
    (void)error;
    const struct sizing *sizing = context;
    if (reef_bytes_left(bytes) > 0)
        g_array_append_vals(
            sizing->regular,
            &(struct reef_stored_file){.name = reef_stored_file_at(sizing->store, index)->name,
                                       .size = reef_take_number(bytes)},
            1);
    return true;
}

// The chief's list holds for all. Only its regular files stay.
static bool settle_files(struct reef_store *store, unsigned threads, GError **error)
{
    GByteArray *names = g_byte_array_new();
    for (guint i = 0; reef_crew_size() > 1 && i < store->files->len; i++)
        reef_put_text(names, reef_stored_file_at(store, i)->name);
    g_autoptr(GByteArray) listed = reef_crew_broadcast(REEF_CHIEF, names);
    for (struct reef_bytes bytes = reef_bytes_of(listed); !reef_is_chief() && reef_bytes_left(&bytes) > 0;)
        add_file(store, reef_take_text(&bytes));
    struct sizing sizing = {
        store, g_array_sized_new(FALSE, FALSE, sizeof(struct reef_stored_file), store->files->len)};
    bool is_settled = reef_relay(
        &(struct reef_relay){NULL, threads, store->files->len, false, &sizing, put_size, .take = take_size},
        error);
    g_array_unref(store->files);
    store->files = sizing.regular;
    return is_settled;
}

static bool list_files(struct reef_store *store, bool with_neighbours, GError **error)
{
    g_autoptr(GPtrArray) beside = reef_list_folder(store->folder, error);
    if (!beside)
        return false;
    for (guint i = 0; i < beside->len; i++) {
        const char *name = beside->pdata[i];
        const char *rest = suffix_after(name, store->name);
        g_autofree char *stored = g_strconcat(REEF_STORED_NAME, rest, NULL);
        if (reef_is_otf2_file(stored))
            add_file(store, stored);
        else if (with_neighbours && name[0] != '.' && !reef_is_otf2_file(name) &&
                 !g_str_has_suffix(name, ANCHOR_SUFFIX))
            add_file(store, name);
    }
    g_autofree char *path = g_build_filename(store->folder, store->name, NULL);
    struct stat info;
    g_autoptr(GPtrArray) locations = NULL;
    if (!reef_look_at(path, &info, error) ||
        (S_ISDIR(info.st_mode) && !(locations = reef_list_folder(path, error))))
        return false;
    for (guint i = 0; locations && i < locations->len; i++) {
        g_autofree char *stored = g_strconcat(REEF_STORED_NAME "/", locations->pdata[i], NULL);
        add_file(store, stored);
    }
    g_array_sort(store->files, reef_compare_stored_files);
    return true;
}

static bool find_files(struct reef_store *store, const char *path, unsigned threads, GError **error)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return reef_fail_errno(error, path, "open the trace");
    bool is_folder = S_ISDIR(info.st_mode);
    store->folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *anchor = is_folder ? NULL : g_path_get_basename(path);
    if (is_folder ? has_file(path, REEF_PACKED_INDEX) : strcmp(anchor, REEF_PACKED_INDEX) == 0)
        return reef_store_read_index(store, error);
    if (is_folder && count_anchors(path, &anchor) != 1)
        return reef_fail(error, "%s: holds several OTF2 archives; give the " ANCHOR_SUFFIX " file of one",
                         path);
    store->name = g_strndup(anchor, strlen(anchor) - strlen(ANCHOR_SUFFIX));
    if (reef_is_chief() && !list_files(store, is_folder, error))
        return false;
    return settle_files(store, threads, error);
}

struct reef_store *reef_store_open(const char *path, unsigned threads, GError **error)
{
    g_autoptr(reef_store) store = g_new0(struct reef_store, 1);
    store->files = g_array_new(FALSE, FALSE, sizeof(struct reef_stored_file));
    store->names = g_string_chunk_new(4096);
    if (!find_files(store, path, threads, error))
        return NULL;
    if (reef_store_find(store, REEF_STORED_ANCHOR))
        return g_steal_pointer(&store);
    reef_fail(error, "%s: the archive's anchor is missing, or is not a regular file", path);
    return NULL;
}

void reef_store_free(struct reef_store *store)
{
    g_array_unref(store->files);
    g_string_chunk_free(store->names);
    g_free(store->folder);
    g_free(store->name);
    g_free(store);
}

const struct reef_stored_file *reef_store_find(const struct reef_store *store, const char *name)
{
    if (store->files->len == 0)
        return NULL;
    return bsearch(&(struct reef_stored_file){.name = name}, store->files->data, store->files->len,
                   sizeof(struct reef_stored_file), reef_compare_stored_files);
}

const struct reef_stored_file *reef_store_find_local(const struct reef_store *store, uint64_t location,
                                                     const char *suffix)
{
    g_autofree char *name = g_strdup_printf(REEF_STORED_NAME "/%" PRIu64 "%s", location, suffix);
    return reef_store_find(store, name);
}
