#include "analyzer/shorten.h"

#include <glib.h>
#include <stdbool.h>

#define ELLIPSIS "..."

static bool fits(const GString *name, size_t limit)
{
    return (size_t)g_utf8_strlen(name->str, -1) <= limit;
}

static void drop_all(GString *name, const char *piece)
{
    g_auto(GStrv) pieces = g_strsplit(name->str, piece, -1);
    g_autofree char *joined = g_strjoinv("", pieces);
    g_string_assign(name, joined);
}

static void drop_noise(GString *name)
{
    if (g_str_has_prefix(name->str, "void "))
        g_string_erase(name, 0, strlen("void "));
    drop_all(name, "(anonymous namespace)::");
}

static void drop_ellipses(GString *name)
{
    drop_all(name, "<" ELLIPSIS "> ");
    drop_all(name, "<" ELLIPSIS ">");
    drop_all(name, "(" ELLIPSIS ")");
}

static void drop_parameters(GString *name)
{
    int depth = 0;
    for (size_t at = name->len; g_str_has_suffix(name->str, ")") && at-- > 0;) {
        depth += (name->str[at] == ')') - (name->str[at] == '(');
        if (depth == 0) {
            if (name->len - at > strlen("(" ELLIPSIS ")"))
                g_string_append(g_string_truncate(name, at), "(" ELLIPSIS ")");
            return;
        }
    }
}

static void drop_namespaces(GString *name, int from_depth)
{
    size_t kept = 0;
    int depth = 0;
    for (size_t at = 0; at < name->len; at++) {
        size_t word = kept;
        depth += (name->str[at] == '<') - (name->str[at] == '>');
        if (depth >= from_depth && g_str_has_prefix(name->str + at, "::"))
            while (word > 0 && (g_ascii_isalnum(name->str[word - 1]) || name->str[word - 1] == '_'))
                word--;
        if (word < kept) {
            kept = word;
            at++;
        } else {
            name->str[kept++] = name->str[at];
        }
    }
    g_string_truncate(name, kept);
}

static void drop_inner_namespaces(GString *name)
{
    drop_namespaces(name, 1);
}

// Keeps template arguments down to that depth.
static GString *collapse_below(const GString *name, int deepest)
{
    GString *collapsed = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name->str; *at; at++) {
        depth -= *at == '>' && depth > 0;
        if (depth <= deepest)
            g_string_append_c(collapsed, *at);
        if (*at == '<' && depth++ == deepest)
            g_string_append(collapsed, ELLIPSIS);
    }
    return collapsed;
}

char *reef_shorten_text(const char *text, size_t limit)
{
    if ((size_t)g_utf8_strlen(text, -1) <= limit)
        return g_strdup(text);
    size_t tail = (limit - strlen(ELLIPSIS)) / 3;
    const char *head_end = g_utf8_offset_to_pointer(text, (long)(limit - strlen(ELLIPSIS) - tail));
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head_end - text), text,
                           g_utf8_offset_to_pointer(text + strlen(text), -(long)tail));
}

char *reef_shorten_name(const char *name, size_t limit)
{
    enum { DEEPEST = 6 };
    void (*const steps[])(GString *) = {drop_noise, drop_parameters, drop_inner_namespaces};
    g_autoptr(GString) shorter = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && !fits(shorter, limit); i++)
        steps[i](shorter);
    // The outermost arguments are often all that tells two kernels apart, so they are cut, not dropped.
    for (int depth = DEEPEST; depth > 0 && !fits(shorter, limit); depth--) {
        g_autoptr(GString) collapsed = collapse_below(shorter, depth);
        g_string_assign(shorter, collapsed->str);
    }
    if (!fits(shorter, limit))
        drop_namespaces(shorter, 0);
    if (!fits(shorter, limit))
        drop_ellipses(shorter);
    return reef_shorten_text(shorter->str, limit);
}
