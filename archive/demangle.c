#include "archive/demangle.h"

#include "archive/format.h"

#include <glib.h>
#include <setjmp.h>

// libiberty.h would declare basename again, at odds with glibc.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

// The demangler keeps about 70 bytes of stack for each character, and recurses on top of that.
enum { LONGEST_SYMBOL = 16 << 10, MOST_GROWTH = 256 };

struct output {
    GString *name;
    size_t limit;
    jmp_buf too_long;
};

// Back references let a short symbol stand for a name of any length. The callback form of the demangler
// holds no memory, so it is safe to jump out of.
static void append(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    if (output->name->len + length > output->limit)
        longjmp(output->too_long, 1);
    g_string_append_len(output->name, piece, (gssize)length);
}

// GNU Fortran calls a module's procedure __MODULE_MOD_PROCEDURE, and the names themselves are in lower case.
static char *demangle_fortran(const char *symbol)
{
    static const char separator[] = "_MOD_";
    const char *middle =
        g_str_has_prefix(symbol, "__") && g_ascii_islower(symbol[2]) ? strstr(symbol, separator) : NULL;
    return middle ? g_strdup_printf("%.*s::%s", (int)(middle - symbol - 2), symbol + 2,
                                    middle + strlen(separator))
                  : g_strdup(symbol);
}

char *reef_demangle(const char *symbol)
{
    size_t length = strlen(symbol);
    if (length > LONGEST_SYMBOL)
        return g_strdup(symbol);
    if (!g_str_has_prefix(symbol, "_Z"))
        return demangle_fortran(symbol);
    struct output output = {.name = g_string_new(NULL), .limit = MIN(length * MOST_GROWTH, REEF_MAX_NAME)};
    if (setjmp(output.too_long) != 0 ||
        !cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, &output))
        g_string_assign(output.name, symbol);
    return g_string_free(output.name, FALSE);
}
