// What the parts of the global definitions share.
//
// OTF2 wants every string defined before all else. So the definitions are gone through twice: first
// without a writer, only to collect their strings.
#ifndef REEF_OTF2_WRITER_H
#define REEF_OTF2_WRITER_H

#include "viz-export/otf2_definitions.h"

#include <otf2/otf2.h>

struct reef_otf2_writer {
    const struct reef_otf2_layout *layout;
    const struct reef_trace *trace;
    OTF2_GlobalDefWriter *definitions;
    GHashTable *string_ids;
    GPtrArray *strings;
    GHashTable *contexts;
    OTF2_ErrorCode first_error;
};

OTF2_StringRef reef_otf2_string(struct reef_otf2_writer *writer, const char *text);
OTF2_StringRef reef_otf2_printf(struct reef_otf2_writer *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);
void reef_otf2_check(struct reef_otf2_writer *writer, OTF2_ErrorCode code);

static inline void reef_otf2_only_evaluate(int unused, ...)
{
    (void)unused;
}

#define REEF_DEFINE(writer, kind, ...)                                                                   \
    ((writer)->definitions                                                                               \
         ? reef_otf2_check(writer, OTF2_GlobalDefWriter_Write##kind((writer)->definitions, __VA_ARGS__)) \
         : reef_otf2_only_evaluate(0, __VA_ARGS__))

#define REEF_STRING_VALUE(writer, text)             \
    OTF2_TYPE_STRING, (OTF2_AttributeValue)         \
    {                                               \
        .stringRef = reef_otf2_string(writer, text) \
    }

// The system tree, the location groups, the locations and their properties.
void reef_otf2_define_system(struct reef_otf2_writer *writer);

// Once that is defined: the process's first CUDA context on the device, or else the process itself.
uint32_t reef_otf2_group_on_device(const struct reef_otf2_writer *writer, uint32_t process, uint32_t device);

// Properties, each at its place in the order of the definitions. Those of locations include their processes'.
void reef_otf2_describe_losses(struct reef_otf2_writer *writer, uint32_t machine);
void reef_otf2_describe_device(struct reef_otf2_writer *writer, uint32_t id,
                               const struct reef_device *device);
void reef_otf2_describe_locations(struct reef_otf2_writer *writer);
void reef_otf2_describe_call_sites(struct reef_otf2_writer *writer);

// Groups, communicators and windows.
void reef_otf2_define_communicators(struct reef_otf2_writer *writer);

// Counters with one name share a member and a class, and each is an instance of that.
void reef_otf2_define_metrics(struct reef_otf2_writer *writer);
uint32_t reef_otf2_count_metric_classes(const struct reef_trace *trace);

// The layout's marks, in a file of their own if there are any.
void reef_otf2_write_markers(struct reef_otf2_writer *writer, OTF2_Archive *archive);

#endif
