// The definitions of files, and of the ways to reach them.
#ifndef REEF_OTF2_FILES_H
#define REEF_OTF2_FILES_H

#include "viz-export/otf2_writer.h"

void reef_otf2_define_io_paradigms(struct reef_otf2_writer *writer);
void reef_otf2_define_files(struct reef_otf2_writer *writer);

#endif
