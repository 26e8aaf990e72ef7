#include "cli/command.h"
#include "cli/doctor/probes.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/progress_bar.h"

static const struct {
    const char *name;
    int (*run)(char **arguments);
    enum reef_sharing sharing;
    const char *summary;
} commands[] = {
    {"run", reef_command_run, REEF_EACH_ITS_OWN, "Trace a program"},
    {"analyze", reef_command_analyze, REEF_AS_A_CREW,
     "Say where a trace's time and bytes went, or why it hangs"},
    {"diff", reef_command_diff, REEF_AS_A_CREW, "Compare two runs"},
    {"export", reef_command_export, REEF_AS_A_CREW, "Write a trace, or a view of it, for Vampir or Perfetto"},
    {"open", reef_command_open, REEF_FIRST_ALONE, "Run an OTF2 reader on a compressed trace"},
    {"pack", reef_command_pack, REEF_AS_A_CREW,
     "Compress an OTF2 archive, or make a trace independent of its binaries"},
    {"check", reef_command_check, REEF_AS_A_CREW, "Verify a trace"},
    {"doctor", reef_command_doctor, REEF_EACH_ITS_OWN,
     "Say what will be traced on this node, and how to mend the rest"},
};

static int print_help(void)
{
    g_autoptr(GString) text = g_string_new("Usage: reeftrace COMMAND [OPTION...]\n\nCommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(text, "  %-9s%s\n", commands[i].name, commands[i].summary);
    g_string_append(text, "\nExamples:\n"
                          "  mpirun -n 4 reeftrace run -o trace -- ./app\n"
                          "  reeftrace analyze trace\n"
                          "  reeftrace export trace -o vampir\n\n"
                          "Each command has its own --help.");
    return reef_print_help(text->str);
}

static int refuse_command(const char *typed)
{
    const char *names[G_N_ELEMENTS(commands) + 3] = {"--help", "--version"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i + 2] = commands[i].name;
    g_autofree char *hint = reef_suggest(typed, "", names);
    return reef_refuse("%s: no such command; %s%s 'reeftrace --help'", typed, hint, hint[0] ? "See" : "see");
}

int main(int argc, char **argv)
{
    if (argc > 0 && strcmp(argv[0], REEF_PROBE_NAME) == 0)
        return reef_run_probe(argv + 1);
    if (argc < 2)
        return reef_refuse("which command? See 'reeftrace --help'");
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        if (argc == 2 || strcmp(argv[2], "help") == 0 || argv[2][0] == '-')
            return print_help();
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("reeftrace %s, trace format %d\n", REEF_VERSION, REEF_FORMAT_VERSION);
        return 0;
    }
    // The collector warns for `run`, and `doctor` has a line of its own.
    if (strcmp(argv[1], "run") != 0 && strcmp(argv[1], "doctor") != 0)
        reef_warn_of_misspelt_variables();
    reef_show_progress();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return reef_launch_command(commands[i].run, argv + 1, commands[i].sharing);
    return refuse_command(argv[1]);
}
