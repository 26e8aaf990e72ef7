// Appends JSON to a string. The page has millions of numbers, too many to hold as a tree of values.
#ifndef REEF_HTML_JSON_H
#define REEF_HTML_JSON_H

#include <glib.h>
#include <stdint.h>

// Each of these first puts a comma, where one is due. `key` is NULL within an array.

void reef_json_open(GString *json, const char *key, char bracket);
void reef_json_literal(GString *json, const char *key, const char *literal);
void reef_json_integer(GString *json, const char *key, uint64_t value);
void reef_json_signed(GString *json, const char *key, int64_t value);
void reef_json_real(GString *json, const char *key, double value);

// Control characters and invalid UTF-8 show as in the text report, and a very long text is cut.
void reef_json_text(GString *json, const char *key, const char *text);

// A text, or for a long one an array of its short form and the text.
void reef_json_name(GString *json, const char *key, const char *name);

static inline void reef_json_close(GString *json, char bracket)
{
    g_string_append_c(json, bracket);
}

#endif
