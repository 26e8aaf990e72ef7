// An archive is written to a hidden folder and then moved into place, so a failure spoils no earlier one.
#ifndef REEF_OTF2_STAGING_H
#define REEF_OTF2_STAGING_H

#include "archive/error.h"

// Some readers insist on this name.
#define REEF_OTF2_NAME "traces"

// Checks that `folder` may take an archive. Returns the hidden folder, to be freed with g_free.
char *reef_staging_begin(const char *folder, bool force, GError **error);

bool reef_staging_commit(const char *staging, const char *folder, GError **error);
void reef_staging_remove(const char *staging);

#endif
