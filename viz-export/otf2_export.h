// Writes a trace as a plain OTF2 archive that follows Score-P's conventions.
#ifndef REEF_OTF2_EXPORT_H
#define REEF_OTF2_EXPORT_H

#include "archive/trace.h"

struct reef_export {
    const char *folder;
    bool force;
    unsigned threads;

    // Results.
    uint64_t events;
    GArray *losses; // struct reef_loss; the caller frees it
};

// Makes FOLDER/traces.otf2, whole or not at all.
bool reef_export_otf2(const struct reef_trace *trace, struct reef_export *export, GError **error);

#endif
