// How readers reach files and folders. Each function tells a failure of the system from a file that is
// missing or short, which GLib's do not.
#ifndef REEF_INPUT_H
#define REEF_INPUT_H

#include "archive/error.h"

#include <stdint.h>
#include <sys/stat.h>

// Negative with errno set.
int reef_open_to_read(const char *path);

// Gets fewer bytes only at the file's end. Negative with errno set.
ssize_t reef_read_at(int descriptor, void *out, size_t size, uint64_t offset);

// Follows links. Where they lead to nothing, `info` is all zeros.
bool reef_look_at(const char *path, struct stat *info, GError **error);

// The names in it. NULL unless it gets them all.
GPtrArray *reef_list_folder(const char *path, GError **error);

// How many more files could be opened, up to some thousand.
unsigned reef_free_descriptors(void);

// Call this before starting threads. Linux stalls them all for some 20 ms whenever it enlarges their table of
// descriptors.
void reef_make_room_for_descriptors(void);

#endif
