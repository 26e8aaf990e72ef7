#include "cli/doctor/doctor.h"

#include "analyzer/screen.h"
#include "analyzer/words.h"
#include "cli/command.h"
#include "cli/preload.h"
#include "cli/unfinished.h"
#include "common/settings.h"
#include "common/spelling.h"

#include <errno.h>
#include <unistd.h>

enum { EXIT_FAULTS = 1, TOPIC_WIDTH = 13, VERDICT_WIDTH = 6, ROOMY_WIDTH = 60, LINE_WIDTH = 110 };

void reef_find(struct reef_doctor *doctor, enum reef_verdict verdict, const char *topic, const char *remedy,
               const char *format, ...)
{
    static const char *const verdicts[] = {"ok", "note", "FAIL"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = reef_printable(g_strdelimit(text, "\t", ' '));
    g_autofree char *line =
        g_strdup_printf("%-*s%-*s%s", VERDICT_WIDTH, verdicts[verdict], TOPIC_WIDTH, topic, printable);
    size_t width = MIN(reef_screen_width(stdout), LINE_WIDTH);
    int indent = VERDICT_WIDTH + (width >= ROOMY_WIDTH ? TOPIC_WIDTH : 0);
    reef_print_wrapped(stdout, line, (size_t)indent, width);
    if (remedy) {
        g_autofree char *advice = g_strdup_printf("%*s%s", indent, "", remedy);
        reef_print_wrapped(stdout, advice, (size_t)indent, width);
    }
    fflush(stdout);
    doctor->failures += verdict == REEF_FAILS;
}

static void examine_settings(struct reef_doctor *doctor)
{
    struct reef_settings settings;
    struct reef_setting_problem problem = reef_settings_from_environment(&settings);
    g_autoptr(GString) set = g_string_new(NULL);
    for (enum reef_setting setting = 0; setting < REEF_SETTING_COUNT; setting++) {
        const char *variable = reef_setting_descriptions[setting].variable;
        const char *value = g_getenv(variable);
        if (problem.reason && problem.setting == setting)
            reef_find(doctor, REEF_FAILS, "Settings", NULL, "%s=%s: %s.", variable, value, problem.reason);
        else if (value && value[0])
            g_string_append_printf(set, " %s=%s", variable, value);
    }
    if (set->len > 0)
        reef_find(doctor, REEF_LIMITED, "Settings", NULL, "The environment sets%s.", set->str);
    for (char **entry = environ; *entry; entry++)
        if (reef_misspelt_variable(*entry))
            reef_find(doctor, REEF_FAILS, "Settings", NULL, REEF_MISSPELT_VARIABLE, (int)strcspn(*entry, "="),
                      *entry, reef_misspelt_variable(*entry));
}

// A probe is a job of its own, also under srun or mpirun, and records everything.
static bool is_for_probes(const char *entry)
{
    return !g_regex_match_simple("^(PMIX?_|SLURM_|HYDI_|OMPI_COMM_|OMPI_MCA_(orte|ess|pmix)|"
                                 "REEFTRACE_(?!CUPTI=|BUFFER_DIR=))",
                                 entry, G_REGEX_RAW, 0);
}

static char **make_environment(const char *cupti)
{
    char **environment = g_new0(char *, g_strv_length(environ) + 1);
    for (char **entry = environ, **next = environment; *entry; entry++)
        if (is_for_probes(*entry))
            *next++ = g_strdup(*entry);
    environment = g_environ_setenv(environment, "REEFTRACE_QUIET", "1", TRUE);
    return cupti ? g_environ_setenv(environment, "REEFTRACE_CUPTI", cupti, TRUE) : environment;
}

// Beside the folder, if that is a trace or is not there yet.
static struct reef_unfinished_folder *make_scratch(struct reef_doctor *doctor)
{
    g_autofree char *place = g_canonicalize_filename(doctor->folder, NULL);
    g_autofree char *anchor = g_build_filename(place, REEF_ANCHOR_FILE, NULL);
    for (bool is_trace = access(anchor, F_OK) == 0; is_trace || (access(place, F_OK) != 0 && errno == ENOENT);
         is_trace = false) {
        g_autofree char *child = place;
        place = g_path_get_dirname(child);
    }
    struct reef_unfinished_folder *scratch = reef_unfinished_folder_new(place, false);
    if (!scratch)
        reef_find(doctor, REEF_FAILS, "File system", "Choose another folder with -o.",
                  "%s: cannot write: %s.", place, g_strerror(errno));
    return scratch;
}

// False after saying that the installation is broken.
static bool examine(struct reef_doctor *doctor, const char *program, const char *cupti)
{
    examine_settings(doctor);
    g_autofree char *library = program ? reef_examine_program(doctor, program) : NULL;
    if (!reef_preload("libreeftrace.so", "../tracer"))
        return false;
    struct reef_unfinished_folder *scratch = make_scratch(doctor);
    if (!scratch)
        return true;
    doctor->environment = make_environment(cupti);
    doctor->scratch = scratch->path;
    if (reef_examine_node(doctor)) {
        reef_examine_mpi(doctor, library);
        reef_examine_gpu(doctor);
    }
    g_strfreev(doctor->environment);
    reef_unfinished_folder_free(scratch);
    return true;
}

int reef_command_doctor(char **arguments)
{
    g_autofree char *folder = NULL;
    g_autofree char *cupti = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder,
         "Try the file system of this folder (default: where 'run' would write)", "DIR"},
        {"cupti", 0, 0, G_OPTION_ARG_FILENAME, &cupti, "Try this CUPTI library", "FILE"},
        {0},
    };
    struct reef_usage usage = {
        "[PROGRAM]",
        "Says what will be traced on this node, and how to mend what will not, by tracing small probes.\n"
        "It looks at PROGRAM and tries its MPI, but does not run it. Exits with 1 if something fails.",
        "srun --gpus 1 reeftrace doctor ./app", options, false};
    g_auto(GStrv) operands = reef_parse_options(arguments, &usage);
    if (!operands)
        return REEF_EXIT_REFUSED;
    if (operands[0] && operands[1])
        return reef_refuse("doctor takes one program at most, as in '%s'", usage.example);
    g_autofree char *program = operands[0] ? g_find_program_in_path(operands[0]) : NULL;
    if (operands[0] && !program)
        return reef_refuse("%s: no such program", operands[0]);

    struct reef_settings settings;
    reef_settings_from_environment(&settings);
    struct reef_doctor doctor = {.folder = folder ? folder : settings.folder};
    printf("reeftrace %s on %s\n", REEF_VERSION, g_get_host_name());
    if (!examine(&doctor, program, cupti))
        return REEF_EXIT_REFUSED;
    return reef_close_output(stdout, "standard output", doctor.failures ? EXIT_FAULTS : 0);
}
