#include "tracer/regions/filter.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_PATTERN = 1024 };

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// Cuts off the parameters, and the result type that a template's name begins with.
static const char *bare_name(char *name)
{
    int depth = 0;
    const char *start = name;
    for (char *at = name; *at; at++) {
        if (begins_with(at, "(anonymous namespace)")) {
            at += strlen("(anonymous namespace)") - 1;
        } else if (depth == 0 && begins_with(at, "operator") && (at == start || at[-1] == ':')) {
            at += strlen(begins_with(at, "operator()") ? "operator()" : "operator");
            at[strcspn(at, "(")] = 0;
            break;
        } else if (depth == 0 && *at == '(') {
            *at = 0;
            break;
        } else if (depth == 0 && *at == ' ') {
            start = at + 1;
        } else {
            depth += (*at == '<') - (*at == '>');
        }
    }
    return start;
}

bool reef_filter_admits(const char *patterns, const char *symbol, char *demangled)
{
    const char *bare = demangled ? bare_name(demangled) : symbol;
    const char *rest = patterns + strspn(patterns, ", ");
    bool admits = *rest == '!' || *rest == 0;
    while (*(rest += strspn(rest, ", "))) {
        bool excludes = *rest == '!';
        rest += excludes;
        size_t length = strcspn(rest, ",");
        while (length > 0 && rest[length - 1] == ' ')
            length--;
        char pattern[LONGEST_PATTERN];
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, rest);
        if (fnmatch(pattern, bare, 0) == 0 || fnmatch(pattern, symbol, 0) == 0)
            admits = !excludes;
        rest += length;
    }
    return admits;
}
