// Has libotf2 hand over the global definitions that a reader of events needs.
#ifndef REEF_PLAIN_DEFINITION_CALLBACKS_H
#define REEF_PLAIN_DEFINITION_CALLBACKS_H

#include "archive/plain/definitions.h"

#include <otf2/otf2.h>

OTF2_ErrorCode reef_otf2_collect_definitions(OTF2_Reader *reader, struct reef_otf2_definitions *definitions);

#endif
