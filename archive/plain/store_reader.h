// One thread's way into a store. It holds one descriptor, however many files are being read, unless it is
// given spare ones.
#ifndef REEF_PLAIN_STORE_READER_H
#define REEF_PLAIN_STORE_READER_H

#include "archive/failure.h"
#include "archive/plain/store.h"

struct reef_store_reader *reef_store_reader_new(const struct reef_store *store);
// For callers that take every error for damage. It notes those that are the system's.
struct reef_store_reader *reef_store_reader_noting(const struct reef_store *store,
                                                   struct reef_failure *failure);
void reef_store_reader_free(struct reef_store_reader *reader);
void reef_store_reader_keep_files_open(struct reef_store_reader *reader, unsigned spare_descriptors);
void reef_store_reader_close_files(struct reef_store_reader *reader); // until they are needed again
typedef struct reef_store_reader reef_store_reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reef_store_reader, reef_store_reader_free)

// Reads from the file on disk that holds `file`. False unless it gets all the bytes.
bool reef_store_fetch(struct reef_store_reader *reader, const struct reef_stored_file *file, uint64_t offset,
                      void *out, size_t size);

// Expands the packed frame at `*offset`, and moves that past it; if it cannot, to the file's end.
bool reef_store_fetch_frame(struct reef_store_reader *reader, const struct reef_stored_file *file,
                            uint64_t *offset, GByteArray *buffer, struct reef_columns *columns);

// Hands over a file's bytes, piece by piece, until `take` fails.
typedef bool reef_byte_sink(void *context, const uint8_t *bytes, size_t size, GError **error);
bool reef_store_stream(struct reef_store_reader *reader, const struct reef_stored_file *file,
                       reef_byte_sink *take, void *context, GError **error);

// All of a file, or NULL.
GByteArray *reef_store_load(struct reef_store_reader *reader, const struct reef_stored_file *file,
                            GError **error);

// Writes a file into `folder`, under its stored name.
bool reef_store_extract(struct reef_store_reader *reader, const struct reef_stored_file *file,
                        const char *folder, GError **error);

#endif
