#include "viz-export/html/json.h"

#include "analyzer/shorten.h"
#include "analyzer/words.h"

#include <math.h>

enum { LONGEST_TEXT = 4000, LONGEST_SHORT_NAME = 60 };

static void begin_value(GString *json, const char *key)
{
    if (json->len > 0 && !strchr("[{", json->str[json->len - 1]))
        g_string_append_c(json, ',');
    if (key)
        g_string_append_printf(json, "\"%s\":", key);
}

void reef_json_open(GString *json, const char *key, char bracket)
{
    begin_value(json, key);
    g_string_append_c(json, bracket);
}

void reef_json_literal(GString *json, const char *key, const char *literal)
{
    begin_value(json, key);
    g_string_append(json, literal);
}

void reef_json_integer(GString *json, const char *key, uint64_t value)
{
    char digits[sizeof "18446744073709551615"] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    reef_json_literal(json, key, first);
}

void reef_json_signed(GString *json, const char *key, int64_t value)
{
    begin_value(json, key);
    g_string_append_printf(json, "%" G_GINT64_FORMAT, value);
}

void reef_json_real(GString *json, const char *key, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    reef_json_literal(json, key,
                      isfinite(value) ? g_ascii_formatd(digits, sizeof digits, "%.6g", value) : "null");
}

static void put_printable(GString *json, const char *key, const char *printable)
{
    reef_json_literal(json, key, "\"");
    const char *at = printable;
    for (; *at && at - printable < LONGEST_TEXT; at = g_utf8_next_char(at)) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(json, '\\');
        g_string_append_unichar(json, g_utf8_get_char(at));
    }
    g_string_append(json, *at ? "...\"" : "\"");
}

void reef_json_text(GString *json, const char *key, const char *text)
{
    g_autofree char *printable = reef_printable(text);
    put_printable(json, key, printable);
}

void reef_json_name(GString *json, const char *key, const char *name)
{
    g_autofree char *printable = reef_printable(name);
    g_autofree char *brief = reef_shorten_name(printable, LONGEST_SHORT_NAME);
    if (strcmp(brief, printable) == 0) {
        put_printable(json, key, printable);
        return;
    }
    reef_json_open(json, key, '[');
    put_printable(json, NULL, brief);
    put_printable(json, NULL, printable);
    reef_json_close(json, ']');
}
