// Packs an OTF2 archive, and gives its files back. Both write into a folder that exists and is empty. All
// members of a crew call them together.
#ifndef REEF_PLAIN_PACK_H
#define REEF_PLAIN_PACK_H

#include "archive/plain/store.h"

// Sets `*packed_bytes` to the size of all that it wrote.
bool reef_pack_archive(const struct reef_store *store, const char *folder, unsigned threads,
                       uint64_t *packed_bytes, GError **error);

// The store may be packed or plain.
bool reef_unpack_archive(const struct reef_store *store, const char *folder, unsigned threads,
                         GError **error);

#endif
