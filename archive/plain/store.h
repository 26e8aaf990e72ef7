// The files of an OTF2 archive, as they lie in a folder or as `reeftrace pack` holds them.
#ifndef REEF_PLAIN_STORE_H
#define REEF_PLAIN_STORE_H

#include "archive/error.h"
#include "archive/plain/packed.h"

// Files go by the names that they would have if the archive were called "traces".
#define REEF_STORED_NAME "traces"
#define REEF_STORED_ANCHOR REEF_STORED_NAME ".otf2"
#define REEF_STORED_DEFINITIONS REEF_STORED_NAME ".def"

struct reef_stored_file {
    const char *name;
    uint64_t size;
    // Only if it is packed: its part, and offsets of frames there.
    uint32_t part;
    uint32_t skipped; // bytes of earlier files in its first frame
    uint64_t start;
    uint64_t last_chunk;
    uint64_t end;
};

struct reef_store {
    char *folder;
    char *name;    // of the anchor file, without its suffix; NULL if the archive is packed
    GArray *files; // struct reef_stored_file; those with events last, each kind in the order of locations
    GStringChunk *names;
};

// Whether the path is an anchor file, a folder with one, or a packed archive.
bool reef_is_otf2(const char *path);

// Given a folder, the store also has the files that lie beside the archive. A crew opens it together.
struct reef_store *reef_store_open(const char *path, unsigned threads, GError **error);
void reef_store_free(struct reef_store *store);
typedef struct reef_store reef_store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reef_store, reef_store_free)

static inline struct reef_stored_file *reef_stored_file_at(const struct reef_store *store, guint index)
{
    return &g_array_index(store->files, struct reef_stored_file, index);
}

bool reef_holds_events(const char *name);

// Whether OTF2 gives the name, as opposed to the tool that wrote other files beside the archive.
bool reef_is_otf2_file(const char *name);

// NULL if there is none.
const struct reef_stored_file *reef_store_find(const struct reef_store *store, const char *name);
const struct reef_stored_file *reef_store_find_local(const struct reef_store *store, uint64_t location,
                                                     const char *suffix);

// The file on disk that holds it. Free with g_free.
char *reef_store_path(const struct reef_store *store, const struct reef_stored_file *file);

// Fills in the files of a packed archive.
bool reef_store_read_index(struct reef_store *store, GError **error);
int reef_compare_stored_files(const void *left, const void *right);

#endif
