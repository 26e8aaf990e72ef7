#include "cli/help.h"

#include "analyzer/screen.h"
#include "cli/command.h"
#include "common/launcher.h"
#include "common/spelling.h"

#include <unistd.h>

static const struct {
    const char *command;
    const char *arguments;
} further_examples[] = {
    {"run", "-o trace -- mpirun -n 4 ./app"},
    {"run", "--delay 30s --duration 5s --ranks 0-3,8 -- ./app"},
    {"run", "--max-size 500M --keep last -- ./app"},
    {"analyze", "trace --format html -o run.html"},
    {"analyze", "trace --format csv --table regions"},
    {"analyze", "trace --what-if solve=2x"},
    {"diff", "old new --table kernels,flows"},
    {"diff", "old new --format html -o diff.html"},
    {"export", "trace -o vampir --ranks 0-3,8 --from 1.5s --until 2s"},
    {"export", "trace --to perfetto -o run.pftrace --max-size 500M"},
    {"export", "trace --to folded -o stacks.txt"},
    {"open", "trace --ranks 0-15 -- vampir"},
    {"pack", "trace -o trace-to-send"},
    {"check", "scorep-run/traces.otf2"},
    {"doctor", "-o /scratch/me/trace"},
};

char *reef_examples_of(const char *command, const char *first)
{
    GString *text = g_string_new("Examples:\n");
    g_string_append_printf(text, "  %s\n", first);
    for (size_t i = 0; i < G_N_ELEMENTS(further_examples); i++)
        if (strcmp(further_examples[i].command, command) == 0)
            g_string_append_printf(text, "  reeftrace %s %s\n", command, further_examples[i].arguments);
    return g_string_free(text, FALSE);
}

int reef_print_help(const char *text)
{
    // GLib's one character beyond ASCII, which not every terminal could show.
    g_auto(GStrv) parts = g_strsplit(text, "\u2026", -1);
    g_autofree char *plain = g_strjoinv("...", parts);
    FILE *screen = reef_screen_open(stdout);
    fprintf(screen, "%s\n", g_strchomp(plain));
    reef_screen_close(screen);
    return reef_close_output(stdout, "standard output", 0);
}

char *reef_suggest(const char *typed, const char *lead, const char *const *known)
{
    const char *meant = reef_closest_word(typed, strcspn(typed, "="), known);
    return meant ? g_strconcat("did you mean ", lead, meant, "? ", NULL) : g_strdup("");
}

void reef_warn_of_misspelt_variables(void)
{
    uint32_t rank = reef_launch_detect().rank;
    for (char **entry = environ; *entry; entry++) {
        const char *meant = reef_misspelt_variable(*entry);
        if (meant && (rank == 0 || rank == UINT32_MAX))
            reef_tell("reeftrace: " REEF_MISSPELT_VARIABLE, (int)strcspn(*entry, "="), *entry, meant);
    }
}
