// Answers the shim's questions from a thread of its own, with files that exist only in memory.
#ifndef REEF_OPEN_SERVER_H
#define REEF_OPEN_SERVER_H

#include "viz-export/otf2_event_file.h"

// Writes the files of that location, if there is one. It may write those of others too, which are kept for
// the next question.
typedef bool reef_location_expander(void *context, uint64_t location, const struct reef_file_sink *sink,
                                    GError **error);

// `folder` is the one for the locations' files. NULL if it fails.
struct reef_file_server *reef_file_server_start(const char *folder, reef_location_expander *expand,
                                                void *context, GError **error);

// Frees it. False if it could not serve some file.
bool reef_file_server_stop(struct reef_file_server *server, GError **error);

#endif
