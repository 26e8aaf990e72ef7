#include "analyzer/explain/change.h"

#include <string.h>

bool reef_goes_by(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    const char *space = strchr(name, ' ');
    bool has_return_type = space && (size_t)(space - name) < strcspn(name, "(<") && strchr(space, '(');
    const char *bare = has_return_type && strncmp(name, wanted, length) != 0 ? space + 1 : name;
    return strncmp(bare, wanted, length) == 0 && strchr("(<", bare[length]);
}

uint32_t reef_changes_naming(const struct reef_change *changes, unsigned count, const char *name)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < count; i++)
        if (changes[i].kind == REEF_CHANGE_SPEED && reef_goes_by(name, changes[i].name))
            bits |= 1U << i;
    return bits;
}
