// A definition is a type, a list of numbers and a list of texts. Later versions may lengthen either list.
#ifndef REEF_DEFINITION_H
#define REEF_DEFINITION_H

#include "archive/frame.h"

struct reef_definition {
    enum reef_definition_type type;
    const uint64_t *numbers;
    size_t number_count;
    const char *const *texts;
    size_t text_count;
};

// Expands to a pointer and a count, as REEF_NUMBERS does.
#define REEF_TEXTS(...) \
    (const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)
#define REEF_NO_TEXTS NULL, 0

// The room that reef_definition_frame needs.
size_t reef_definition_bound(const struct reef_definition *definition);

// Write one definition, alone or as a frame, and return the size. Texts are cut at REEF_MAX_NAME.
size_t reef_definition_encode(const struct reef_definition *definition, uint8_t *payload);
size_t reef_definition_frame(const struct reef_definition *definition, uint8_t *frame);

// Groups are stored as strided ranges: first member, stride in two's complement, count.
enum { REEF_RANGE_FIRST, REEF_RANGE_STRIDE, REEF_RANGE_COUNT, REEF_RANGE_NUMBERS };

// Adds a member to a list of `count` numbers with room for one more range. Returns the new count.
size_t reef_ranges_add(uint64_t *ranges, size_t count, uint32_t member);

#endif
