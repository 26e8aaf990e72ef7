#include "cli/command.h"

#include "analyzer/words.h"
#include "archive/courier.h"
#include "archive/crew.h"
#include "cli/help.h"
#include "cli/launch.h"

#include <errno.h>

enum { MOST_DEFAULT_THREADS = 8, MOST_THREADS = 1024 };

int reef_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = reef_printable(message);
    g_autofree char *line = g_strdup_printf("reeftrace: %s\n", printable);
    if (reef_crew_size() > 1)
        reef_courier_fail(line);
    else
        fputs(line, stderr);
    return REEF_EXIT_REFUSED;
}

// GLib takes -j4 for two options.
static char **with_values_apart(char **arguments, const struct reef_usage *usage)
{
    GPtrArray *words = g_ptr_array_new();
    bool are_ours = true;
    for (char **word = arguments; *word; word++) {
        are_ours &= !usage->ends_at_operand && strcmp(*word, "--") != 0;
        bool holds_count = are_ours && g_str_has_prefix(*word, "-j") && g_ascii_isdigit((*word)[2]);
        if (holds_count)
            g_ptr_array_add(words, g_strdup("-j"));
        g_ptr_array_add(words, g_strdup(*word + (holds_count ? 2 : 0)));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static void refuse_options(const GError *error, const struct reef_usage *usage)
{
    const char *typed = strchr(error->message, '-');
    if (error->code != G_OPTION_ERROR_UNKNOWN_OPTION || !typed) {
        reef_refuse("%s; see '%s --help'", error->message, g_get_prgname());
        return;
    }
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const GOptionEntry *option = usage->options; option->long_name; option++)
        g_ptr_array_add(known, (char *)option->long_name);
    g_ptr_array_add(known, "help");
    g_ptr_array_add(known, NULL);
    g_autofree char *hint = reef_suggest(typed + strspn(typed, "-"), "--", (const char *const *)known->pdata);
    reef_refuse("%s: no such option; %s%s '%s --help'", typed, hint, hint[0] ? "See" : "see",
                g_get_prgname());
}

char **reef_parse_options(char **arguments, const struct reef_usage *usage)
{
    g_autofree char *name = g_strconcat("reeftrace ", arguments[0], NULL);
    g_autofree char *example = reef_examples_of(arguments[0], usage->example);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, example);
    g_option_context_set_strict_posix(context, usage->ends_at_operand);
    g_option_context_add_main_entries(context, usage->options, NULL);
    gboolean wants_help = FALSE;
    const GOptionEntry help[] = {{"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this text", NULL},
                                 {0}};
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, help, NULL);

    g_auto(GStrv) rest = with_values_apart(arguments, usage);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &rest, &error)) {
        refuse_options(error, usage);
        return NULL;
    }
    if (wants_help) {
        g_autofree char *text = g_option_context_get_help(context, TRUE, NULL);
        exit(reef_print_help(text));
    }
    // GLib leaves the separator in place if anything after it looks like an option.
    return g_strdupv(rest + (g_strcmp0(rest[1], "--") == 0 ? 2 : 1));
}

char *reef_parse_trace_options(char **arguments, const struct reef_usage *usage)
{
    g_auto(GStrv) operands = reef_parse_options(arguments, usage);
    if (operands && g_strv_length(operands) == 1)
        return g_strdup(operands[0]);
    if (operands)
        reef_refuse("%s takes one trace, as in '%s'", arguments[0], usage->example);
    return NULL;
}

int reef_refuse_choice(const char *option, const char *typed, const char *const *choices)
{
    g_autofree char *hint = reef_suggest(typed, "", choices);
    g_autoptr(GString) list = g_string_new(choices[0]);
    for (size_t i = 1; choices[i]; i++)
        g_string_append_printf(list, "%s%s", choices[i + 1] ? ", " : " or ", choices[i]);
    return reef_refuse("%s %s: %s%s %s", option, typed[0] ? typed : "''", hint,
                       hint[0] ? "Expected" : "expected", list->str);
}

struct reef_trace *reef_open_or_refuse(const char *path)
{
    g_autoptr(GError) error = NULL;
    struct reef_trace *trace = reef_trace_open(path, &error);
    if (!trace)
        reef_refuse("%s", error->message);
    return trace;
}

int reef_default_threads(void)
{
    return (int)MIN(reef_own_cores(), MOST_DEFAULT_THREADS);
}

bool reef_threads_are_valid(int threads)
{
    if (threads >= 1 && threads <= MOST_THREADS)
        return true;
    reef_refuse("-j %d: expected from 1 to %d threads", threads, MOST_THREADS);
    return false;
}

int reef_close_output(FILE *out, const char *name, int status)
{
    bool failed = ferror(out);
    failed |= fclose(out) != 0;
    // Where SIGPIPE is ignored, a reader that has seen enough is still no news.
    if (failed && errno == EPIPE)
        return REEF_EXIT_REFUSED;
    return failed ? reef_refuse("%s: cannot write: %s", name, g_strerror(errno)) : status;
}
