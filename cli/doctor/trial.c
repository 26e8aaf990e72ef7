#include "analyzer/analyze.h"
#include "cli/doctor/doctor.h"
#include "cli/doctor/probes.h"

#include <sys/wait.h>

static char *last_line(char *text)
{
    const char *end = strrchr(g_strchomp(text), '\n');
    return g_strdup(end ? end + 1 : text);
}

// Open MPI frames its messages with dashes and stars.
static char *words_for_ending(int wait_status, const char *errors)
{
    int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    g_autofree char *ending = signal == SIGALRM ? g_strdup_printf("hung for %d s", REEF_PROBE_SECONDS)
                              : signal ? g_strdup_printf("died of a signal (%s)", g_strsignal(signal))
                                       : g_strdup_printf("exited with %d", WEXITSTATUS(wait_status));
    errors += strspn(errors, "-* \n");
    return g_strdup_printf("the probe %s%s%.*s", ending, errors[0] ? ", and said: " : "",
                           (int)strcspn(errors, "\n"), errors);
}

reef_trial reef_try(struct reef_doctor *doctor, const char *probe, const char *argument, const char *setting)
{
    g_autofree char *folder = g_strdup_printf("%s/%u", doctor->scratch, doctor->trials++);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *command[] = {self ? self : "/proc/self/exe", REEF_PROBE_NAME, probe, argument, NULL};
    g_auto(GStrv) parts = g_strsplit(folder, "%", -1);
    g_autofree char *pattern = g_strjoinv("%%", parts);
    g_auto(GStrv) environment =
        g_environ_setenv(g_strdupv(doctor->environment), "REEFTRACE_DIR", pattern, TRUE);
    g_auto(GStrv) pair = setting ? g_strsplit(setting, "=", 2) : NULL;
    if (pair)
        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);

    g_autofree char *output = NULL;
    g_autofree char *errors = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    int64_t began_us = g_get_monotonic_time();
    if (!g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_FILE_AND_ARGV_ZERO, NULL, NULL, &output,
                      &errors, &status, &error))
        return (reef_trial){.status = 1, .answer = g_strdup(""), .complaint = g_strdup(error->message)};
    reef_trial trial = {
        .status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
        .answer = last_line(output),
        .complaint = words_for_ending(status, errors),
        .waited_ns = (uint64_t)(g_get_monotonic_time() - began_us) * 1000,
    };
    trial.trace = reef_trace_open(folder, NULL);
    if (trial.trace)
        trial.report = reef_analyze(trial.trace, &(struct reef_question){.threads = 1});
    return trial;
}

void reef_trial_clear(reef_trial *trial)
{
    g_free(trial->answer);
    g_free(trial->complaint);
    g_clear_pointer(&trial->report, reef_report_free);
    g_clear_pointer(&trial->trace, reef_trace_free);
}

const char *reef_trial_loss(const reef_trial *trial, const char *kind)
{
    const struct reef_table *losses = trial->report ? reef_report_find(trial->report, "losses") : NULL;
    for (size_t row = 0; losses && row < reef_table_rows(losses); row++)
        if (!kind || strcmp(reef_table_get(losses, row, "kind").text, kind) == 0)
            return reef_table_get(losses, row, "text").text;
    return NULL;
}

uint64_t reef_trial_sum(const reef_trial *trial, const char *table, const char *column, const char *key,
                        const char *value)
{
    const struct reef_table *rows = trial->report ? reef_report_find(trial->report, table) : NULL;
    uint64_t sum = 0;
    for (size_t row = 0; rows && row < reef_table_rows(rows); row++)
        if (!key || strcmp(reef_table_get(rows, row, key).text, value) == 0)
            sum += reef_table_get(rows, row, column).number;
    return sum;
}
