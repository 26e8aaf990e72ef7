#include "analyzer/lists.h"

#include <stdint.h>

enum { LONGEST_NUMBERS = 40, LONGEST_HOSTS = 1000, SHORTEST_STRIDED_RUN = 4, MOST_DIGITS = 9 };

static void append_runs(GString *list, const GArray *numbers, int width, guint longest, gboolean with_strides)
{
    const uint32_t *number = (const uint32_t *)numbers->data;
    guint next = 0;
    for (guint first = 0; first < numbers->len && list->len < longest; first = next) {
        uint32_t stride = with_strides && first + 1 < numbers->len ? number[first + 1] - number[first] : 1;
        for (next = first + 1; next < numbers->len && number[next] - number[next - 1] == stride;)
            next++;
        if (stride != 1 && next - first < SHORTEST_STRIDED_RUN)
            next = first + 1;
        g_string_append_printf(list, "%s%0*u", first ? "," : "", width, number[first]);
        if (next > first + 1)
            g_string_append_printf(list, "-%0*u", width, number[next - 1]);
        if (next > first + 1 && stride != 1)
            g_string_append_printf(list, ":%u", stride);
    }
    if (next < numbers->len)
        g_string_append(list, ",...");
}

char *reef_list_of_numbers(const GArray *numbers)
{
    GString *list = g_string_new(NULL);
    append_runs(list, numbers, 0, LONGEST_NUMBERS, TRUE);
    return g_string_free(list, FALSE);
}

// A name with the last number of its first label taken out.
struct host {
    const char *name;
    int stem;
    int digits;
};

static struct host split(const char *name)
{
    int end = (int)strcspn(name, ".");
    while (end > 0 && !g_ascii_isdigit(name[end - 1]))
        end--;
    int stem = end;
    while (stem > 0 && end - stem < MOST_DIGITS && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return (struct host){name, stem, end - stem};
}

// 0 for names that differ in nothing but that number.
static int compare_patterns(struct host a, struct host b)
{
    int order = strncmp(a.name, b.name, (size_t)MIN(a.stem, b.stem));
    order = order ? order : a.stem != b.stem ? a.stem - b.stem : a.digits - b.digits;
    return order ? order : strcmp(a.name + a.stem + a.digits, b.name + b.stem + b.digits);
}

static int by_pattern(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    int order = compare_patterns(split(a), split(b));
    return order ? order : strcmp(a, b);
}

char *reef_list_of_hosts(GPtrArray *hosts)
{
    g_ptr_array_sort(hosts, by_pattern);
    GString *list = g_string_new(NULL);
    guint next = 0;
    for (guint first = 0; first < hosts->len && list->len < LONGEST_HOSTS; first = next) {
        struct host host = split(hosts->pdata[first]);
        g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (; next < hosts->len && compare_patterns(host, split(hosts->pdata[next])) == 0; next++) {
            const char *name = hosts->pdata[next];
            uint32_t number = (uint32_t)g_ascii_strtoull(name + host.stem, NULL, 10);
            if (next == first || strcmp(name, hosts->pdata[next - 1]) != 0)
                g_array_append_val(numbers, number);
        }
        g_string_append(list, first ? "," : "");
        if (numbers->len == 1) {
            g_string_append(list, host.name);
            continue;
        }
        g_string_append_printf(list, "%.*s[", host.stem, host.name);
        append_runs(list, numbers, host.digits, LONGEST_HOSTS, FALSE);
        g_string_append_printf(list, "]%s", host.name + host.stem + host.digits);
    }
    if (next < hosts->len)
        g_string_append(list, ",...");
    return g_string_free(list, FALSE);
}
