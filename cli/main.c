#include "cli/command.h"
#include "cli/launch.h"
#include "cli/progress_bar.h"

#include <locale.h>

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
    {"export", reef_command_export, REEF_FIRST_ALONE,
     "Write a trace, or a view of it, for Vampir or Perfetto"},
    {"open", reef_command_open, REEF_FIRST_ALONE, "Run an OTF2 reader on a compressed trace"},
    {"pack", reef_command_pack, REEF_FIRST_ALONE,
     "Compress an OTF2 archive, or make a trace independent of its binaries"},
    {"check", reef_command_check, REEF_AS_A_CREW, "Verify a trace"},
};

static int print_help(void)
{
    puts("Usage: reeftrace COMMAND [OPTION...]\n\nCommands:");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-9s%s\n", commands[i].name, commands[i].summary);
    puts("\nExample:\n"
         "  mpirun -n 4 reeftrace run -o trace -- ./app\n"
         "  reeftrace analyze trace\n"
         "  reeftrace export trace -o vampir\n\n"
         "Each command has its own --help.");
    return 0;
}

int main(int argc, char **argv)
{
    // Only for GLib's help text. Numbers keep their point.
    setlocale(LC_CTYPE, "");
    if (argc < 2)
        return reef_refuse("which command? See 'reeftrace --help'");
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1]))
        return print_help();
    if (strcmp(argv[1], "--version") == 0) {
        printf("reeftrace %s, trace format %d\n", REEF_VERSION, REEF_FORMAT_VERSION);
        return 0;
    }
    reef_show_progress();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return reef_launch_command(commands[i].run, argv + 1, commands[i].sharing);
    return reef_refuse("%s: no such command; see 'reeftrace --help'", argv[1]);
}
