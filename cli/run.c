// `run` only sets variables and becomes the command, so signals and the exit status are the command's own.
#include "cli/command.h"
#include "cli/output.h"
#include "cli/preload.h"
#include "common/folder_pattern.h"
#include "common/launcher.h"
#include "common/settings.h"

#include <errno.h>
#include <unistd.h>

static void refuse_setting(struct reef_setting_problem problem, bool is_option)
{
    const struct reef_setting_description *setting = &reef_setting_descriptions[problem.setting];
    const char *value = g_getenv(setting->variable);
    g_autofree char *name =
        g_strconcat(is_option ? "--" : "", is_option ? setting->option : setting->variable, NULL);
    g_auto(GStrv) choices = g_strsplit(setting->value ? setting->value : "", "|", -1);
    if (g_strv_length(choices) > 1 && !g_strv_contains((const char *const *)choices, value))
        reef_refuse_choice(name, value, (const char *const *)choices);
    else
        reef_refuse("%s%c%s: %s", name, is_option ? ' ' : '=', value, problem.reason);
}

// The collector makes a folder that is missing, but not one that a link leads to. It reports any failure.
static void make_target_of_link(const char *folder)
{
    g_autofree char *target = reef_follow_link(folder);
    if (target)
        g_mkdir_with_parents(target, 0777);
}

static bool check_settings(char *const *values)
{
    struct reef_settings settings;
    struct reef_setting_problem problem = reef_settings_from_environment(&settings);
    if (problem.reason) {
        refuse_setting(problem, values[problem.setting]);
        return false;
    }
    // A launcher may start its ranks in another directory.
    char folder[PATH_MAX];
    if (!reef_pattern_make_absolute(settings.folder, folder))
        return !reef_refuse("%s: %s", settings.folder, g_strerror(errno));
    make_target_of_link(folder);
    return g_setenv(reef_setting_descriptions[REEF_SETTING_DIR].variable, folder, TRUE);
}

// Moves the options into the environment, and returns the command.
static char **apply_options(char **arguments)
{
    GOptionEntry options[REEF_SETTING_COUNT + 1] = {0};
    char *values[REEF_SETTING_COUNT] = {0};
    gboolean switches[REEF_SETTING_COUNT] = {0};
    for (int i = 0; i < REEF_SETTING_COUNT; i++) {
        const struct reef_setting_description *setting = &reef_setting_descriptions[i];
        options[i] = (GOptionEntry){setting->option,
                                    setting->letter,
                                    0,
                                    setting->value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                                    setting->value ? (void *)&values[i] : (void *)&switches[i],
                                    setting->help,
                                    setting->value};
    }
    struct reef_usage usage = {
        "-- COMMAND...",
        "Traces a program: under mpirun or srun, or around an mpirun on one node.\n"
        "Each option is also a variable: --max-size is REEFTRACE_MAX_SIZE, and -o is REEFTRACE_DIR.",
        "mpirun -n 4 reeftrace run -o trace -- ./app", options, true};
    g_auto(GStrv) command = reef_parse_options(arguments, &usage);
    bool is_valid = command != NULL;
    for (int i = 0; i < REEF_SETTING_COUNT && is_valid; i++) {
        if (values[i] && values[i][0] == 0)
            is_valid = !reef_refuse("--%s needs a value", options[i].long_name);
        else if (values[i] || switches[i])
            g_setenv(reef_setting_descriptions[i].variable, values[i] ? values[i] : "1", TRUE);
    }
    if (is_valid && !command[0])
        is_valid = !reef_refuse("run needs a command, as in '%s'", usage.example);
    is_valid = is_valid && check_settings(values);
    for (int i = 0; i < REEF_SETTING_COUNT; i++)
        g_free(values[i]);
    return is_valid ? g_steal_pointer(&command) : NULL;
}

int reef_command_run(char **arguments)
{
    g_auto(GStrv) command = apply_options(arguments);
    if (!command || !reef_preload("libreeftrace.so", "../tracer"))
        return REEF_EXIT_REFUSED;

    // Under a launcher, every rank runs this, and they must agree on the job.
    char job[REEF_JOB_NAME_SIZE];
    if (reef_launch_detect().name[0] == 0) {
        reef_invent_job_name(job);
        g_setenv(REEF_JOB_VARIABLE, job, TRUE);
    }
    execvp(command[0], command);
    return reef_refuse_to_run(command[0], errno);
}
