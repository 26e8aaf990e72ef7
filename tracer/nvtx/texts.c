#include "tracer/nvtx/texts.h"

#include "archive/frame.h"
#include "tracer/core/guest.h"
#include "tracer/core/map.h"

#include <stdlib.h>

struct interned {
    uint64_t key;
    char text[];
};

const char *reef_intern(const char *text)
{
    static struct reef_map texts;
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    reef_lock();
    struct interned *interned = reef_map_ensure(&texts, reef_hash(text, size), sizeof *interned + size);
    if (interned && !interned->text[0])
        memcpy(interned->text, text, size);
    reef_unlock();
    return interned ? interned->text : NULL;
}

char *reef_utf8_of(const wchar_t *text)
{
    enum { LONGEST_CHARACTER = 4, REPLACEMENT = 0xfffd };
    char *utf8 = text ? malloc(LONGEST_CHARACTER * wcslen(text) + 1) : NULL;
    if (!utf8)
        return NULL;
    char *out = utf8;
    for (; *text; text++) {
        uint32_t code = (uint32_t)*text <= 0x10ffff ? (uint32_t)*text : REPLACEMENT;
        int followers = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *out++ = (char)(followers ? 0xff80 >> followers | code >> 6 * followers : code);
        while (followers-- > 0)
            *out++ = (char)(0x80 | (code >> 6 * followers & 0x3f));
    }
    *out = 0;
    return utf8;
}
