#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct broken_rule {
    const char *name;
    GString *first_case;
    uint64_t further_cases;
};

static GPtrArray *broken_rules;

static struct place {
    const char *record;
    bool is_event;
    uint64_t location, position;
} place;

void report_at_definition(const char *record)
{
    place = (struct place){.record = record};
}

void report_at_event(const char *record, guint64 location, guint64 position)
{
    place = (struct place){record, true, location, position};
}

void report_at_archive(void)
{
    place = (struct place){0};
}

static struct broken_rule *find_broken_rule(const char *name)
{
    for (guint i = 0; broken_rules && i < broken_rules->len; i++) {
        struct broken_rule *rule = broken_rules->pdata[i];
        if (strcmp(rule->name, name) == 0)
            return rule;
    }
    return NULL;
}

bool rule_is_broken(const char *rule)
{
    return find_broken_rule(rule) != NULL;
}

void report(const char *rule, const char *format, ...)
{
    struct broken_rule *broken = find_broken_rule(rule);
    if (broken) {
        broken->further_cases++;
        return;
    }

    GString *text = g_string_new(NULL);
    if (place.is_event)
        g_string_printf(text, "location %" PRIu64 ", event %" PRIu64 " (%s): ", place.location,
                        place.position, place.record);
    else if (place.record)
        g_string_printf(text, "%s definition: ", place.record);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    g_strdelimit(text->str, "\r\n", ' '); /* names come from the archive */

    broken = g_new0(struct broken_rule, 1);
    broken->name = rule;
    broken->first_case = text;
    if (!broken_rules)
        broken_rules = g_ptr_array_new();
    g_ptr_array_add(broken_rules, broken);
}

enum exit_status print_reports(void)
{
    if (!broken_rules)
        return EXIT_SOUND;
    for (guint i = 0; i < broken_rules->len; i++) {
        const struct broken_rule *rule = broken_rules->pdata[i];
        fprintf(stderr, "%s: %.400s", rule->name, rule->first_case->str);
        if (rule->further_cases > 0)
            fprintf(stderr, " (and %" PRIu64 " more)", rule->further_cases);
        fputc('\n', stderr);
    }
    return EXIT_FLAWED;
}

void exit_unreadable(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("otf2check: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* Skips the leak check of sanitized builds: libotf2 leaks what it failed to read. */
    _Exit(EXIT_UNREADABLE);
}
