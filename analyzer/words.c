#include "analyzer/words.h"

#include <inttypes.h>

// Three significant digits.
static char *scaled(uint64_t amount, const char *const *units, size_t unit_count)
{
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < unit_count; unit++)
        value /= 1000;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, units[unit]);
}

char *reef_words_for_time(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double seconds = (double)nanoseconds / 1e9;
    if (nanoseconds == 0)
        return g_strdup("0");
    if (seconds < 999.5)
        return scaled(nanoseconds, units, G_N_ELEMENTS(units));
    return seconds < 7200 ? g_strdup_printf("%.1f min", seconds / 60)
                          : g_strdup_printf("%.1f h", seconds / 3600);
}

char *reef_words_for_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    return bytes == 0 ? g_strdup("0") : scaled(bytes, units, G_N_ELEMENTS(units));
}

char *reef_words_for_count(uint64_t count)
{
    GString *digits = g_string_new(NULL);
    g_string_printf(digits, "%" PRIu64, count);
    for (gssize at = (gssize)digits->len - 3; at > 0; at -= 3)
        g_string_insert_c(digits, at, ',');
    return g_string_free(digits, FALSE);
}

char *reef_words_for_things(uint64_t count, const char *thing)
{
    g_autofree char *number = reef_words_for_count(count);
    return g_strdup_printf("%s %s%s", number, thing, count == 1 ? "" : "s");
}

char *reef_words_for_ranks(const GArray *ranks)
{
    enum { LONGEST = 48 };
    const uint32_t *rank = (const uint32_t *)ranks->data;
    GString *list = g_string_new(ranks->len == 1 ? "rank" : "ranks");
    guint next = 0;
    for (guint first = 0; first < ranks->len && list->len < LONGEST; first = next) {
        for (next = first + 1; next < ranks->len && rank[next] == rank[next - 1] + 1;)
            next++;
        g_string_append_printf(list, "%c%u", first ? ',' : ' ', rank[first]);
        if (next > first + 1)
            g_string_append_printf(list, "-%u", rank[next - 1]);
    }
    if (next < ranks->len)
        g_string_append_printf(list, ",... (%u in all)", ranks->len);
    return g_string_free(list, FALSE);
}

char *reef_printable(const char *text)
{
    GString *printable = g_string_new(NULL);
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(printable, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(printable, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(printable, FALSE);
}

size_t reef_text_width(const char *printable)
{
    size_t width = 0;
    for (; *printable; printable = g_utf8_next_char(printable)) {
        gunichar character = g_utf8_get_char(printable);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
    }
    return width;
}
