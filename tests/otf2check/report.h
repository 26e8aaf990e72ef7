/* Collects the broken rules, and prints one line for each. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum exit_status { EXIT_SOUND = 0, EXIT_FLAWED = 1, EXIT_UNREADABLE = 2 };

/* Names the record under examination; it prefixes the reports that follow. `record` must be a literal. */
void report_at_definition(const char *record);
void report_at_event(const char *record, guint64 location, guint64 position);
void report_at_archive(void);

void report(const char *rule, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool rule_is_broken(const char *rule);
enum exit_status print_reports(void);

G_GNUC_NORETURN void exit_unreadable(const char *format, ...) G_GNUC_PRINTF(1, 2);
