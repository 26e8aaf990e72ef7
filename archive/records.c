#include "archive/write_records.h"

const char *const reef_record_layouts[256] = {
#define X(name, number, fields) [number] = (fields),
    REEF_RECORDS(X)
#undef X
};

const char *const reef_attribute_names[REEF_ATTRIBUTE_COUNT] = {
#define X(id, type, name, description) name,
    REEF_ATTRIBUTES(X)
#undef X
};

struct reef_pen reef_write_fields(struct reef_pen pen, enum reef_record type, const uint64_t *fields,
                                  size_t count)
{
    const char *layout = reef_record_layouts[type];
    uint8_t *start = reef_pen_begin(&pen, type);
    for (size_t i = 0; i < count; i++) {
        if (layout[i] == 'b')
            reef_pen_byte(&pen, (uint8_t)fields[i]);
        else if (layout[i] == 't')
            pen.record = mempcpy(pen.record, &fields[i], sizeof *fields);
        else
            reef_pen_number(&pen, fields[i]);
    }
    reef_pen_end(&pen, start);
    return pen;
}
