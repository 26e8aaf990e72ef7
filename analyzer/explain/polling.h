// A polling loop waited only for as long as it did not compute.
#ifndef REEF_POLLING_H
#define REEF_POLLING_H

#include "analyzer/explain/story.h"

// Once the location's trail and holdups are written, and the activities are complete.
void reef_shorten_busy_polling(struct reef_story *story, uint32_t location);

#endif
