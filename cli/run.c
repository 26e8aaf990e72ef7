// `run` only sets variables and becomes the command, so signals and the exit status are the command's own.
#include "cli/command.h"
#include "common/launcher.h"
#include "common/settings.h"

#include <errno.h>
#include <unistd.h>

#define LIBRARY "libreeftrace.so"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

// Found relative to this program, so that a prefix can be moved, and a build can run in place.
static char *find_library(void)
{
    static const char *const folders[] = {REEF_LIBRARY_FROM_BINDIR, "../tracer"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *here = g_path_get_dirname(self ? self : "");
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *relative = g_build_filename(folders[i], LIBRARY, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, here);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    reef_refuse("%s/%s/" LIBRARY ": not found; the installation is incomplete", here, folders[0]);
    return NULL;
}

static void prepend(const char *variable, const char *value)
{
    const char *old = g_getenv(variable);
    g_autofree char *joined = old && old[0] ? g_strconcat(value, ":", old, NULL) : g_strdup(value);
    g_setenv(variable, joined, TRUE);
}

static void preload(const char *library)
{
    const char *old = g_getenv("LD_PRELOAD");
    if (old && strstr(old, LIBRARY))
        return;
    // LD_PRELOAD splits at spaces, and has no quoting. The search path does not.
    g_autofree char *folder = g_path_get_dirname(library);
    if (strchr(library, ' '))
        prepend("LD_LIBRARY_PATH", folder);
    prepend("LD_PRELOAD", strchr(library, ' ') ? LIBRARY : library);
    // A program built with AddressSanitizer would refuse to start behind a preloaded library.
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static bool check_settings(char *const *values)
{
    struct reef_settings settings;
    struct reef_setting_problem problem = reef_settings_from_environment(&settings);
    const struct reef_setting_description *setting = &reef_setting_descriptions[problem.setting];
    if (problem.reason && values[problem.setting])
        reef_refuse("--%s %s: %s", setting->option, values[problem.setting], problem.reason);
    else if (problem.reason)
        reef_refuse("%s=%s: %s", setting->variable, g_getenv(setting->variable), problem.reason);
    if (problem.reason)
        return false;
    // A launcher may start its ranks in another directory.
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder = g_path_is_absolute(settings.folder)
                                  ? g_strdup(settings.folder)
                                  : g_build_filename(here, settings.folder, NULL);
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
    g_autofree char *library = command ? find_library() : NULL;
    if (!library)
        return REEF_EXIT_REFUSED;
    preload(library);

    // Under a launcher, every rank runs this, and they must agree on the job.
    char job[REEF_JOB_NAME_SIZE];
    if (reef_launch_detect().name[0] == 0) {
        reef_invent_job_name(job);
        g_setenv(REEF_JOB_VARIABLE, job, TRUE);
    }
    execvp(command[0], command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    reef_refuse("%s: cannot run: %s", command[0], g_strerror(errno));
    return status;
}
