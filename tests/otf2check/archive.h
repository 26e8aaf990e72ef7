/* The files of the archive under examination. */
#pragma once

#include <otf2/otf2.h>
#include <stdbool.h>

struct archive {
    OTF2_Reader *reader;
    const char *anchor;
    bool exact; /* also demand the conventions of current Score-P */
};

struct archive archive_open(const char *anchor, bool exact);
bool archive_has_file(const struct archive *archive, OTF2_LocationRef location, const char *extension);

/* Ends the program, with libotf2's reason, unless the attempt to read `what` succeeded. */
void archive_must_read(const struct archive *archive, bool succeeded, const char *what);
