#include "cli/command.h"

#include "analyzer/words.h"
#include "archive/courier.h"
#include "archive/crew.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "common/quantity.h"

#include <errno.h>

enum { MOST_DEFAULT_THREADS = 8, MOST_THREADS = 1024 };

static G_GNUC_PRINTF(1, 0) char *printable_format(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    return reef_printable(message);
}

void reef_tell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *printable = printable_format(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", printable);
}

int reef_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *printable = printable_format(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdup_printf("reeftrace: %s\n", printable);
    if (reef_crew_size() > 1)
        reef_courier_fail(line);
    else
        fputs(line, stderr);
    return REEF_EXIT_REFUSED;
}

static const GOptionEntry *option_named(const char *word, const GOptionEntry *option)
{
    for (size_t length = strcspn(word, "="); word[0] == '-' && option->long_name; option++)
        if (word[1] == '-'
                ? strncmp(word + 2, option->long_name, length - 2) == 0 && !option->long_name[length - 2]
                : word[1] && word[1] == option->short_name)
            return option;
    return NULL;
}

// Whether `word` is the unit of the option's value, as in --delay 20 ms, and could be nothing else.
static bool is_unit_of(const GOptionEntry *option, const char *value, const char *word)
{
    bool is_time = g_strcmp0(option->arg_description, "TIME") == 0;
    if (!word || !g_ascii_isalpha(word[0]) || !value[0] || value[strspn(value, "0123456789.")] != 0 ||
        (!is_time && g_strcmp0(option->arg_description, "SIZE") != 0))
        return false;
    g_autofree char *whole = g_strconcat(value, word, NULL);
    g_autofree char *program = g_find_program_in_path(word);
    uint64_t amount;
    return !(is_time ? reef_parse_time : reef_parse_size)(whole, &amount) && !program &&
           !g_file_test(word, G_FILE_TEST_EXISTS);
}

// Gives each value a word of its own. GLib takes -j4 for two options, and a unit for an operand.
static char **with_values_apart(char **arguments, const struct reef_usage *usage)
{
    GPtrArray *words = g_ptr_array_new();
    char **word = arguments;
    g_ptr_array_add(words, g_strdup(*word++));
    while (*word && strcmp(*word, "--") != 0 && (**word == '-' || !usage->ends_at_operand)) {
        const char *name = *word++;
        const GOptionEntry *option = option_named(name, usage->options);
        bool takes_value = option && option->arg != G_OPTION_ARG_NONE;
        size_t length = takes_value ? strcspn(name, name[1] == '-' ? "=" : "=0123456789") : strlen(name);
        g_ptr_array_add(words, g_strndup(name, length));
        if (!takes_value || (!name[length] && !*word))
            continue;
        const char *value = name[length] ? name + length + (name[length] == '=') : *word++;
        const char *unit = is_unit_of(option, value, *word) ? *word++ : NULL;
        // Shells leave the tilde alone in --output=~/trace.
        if (name[length] == '=' && g_str_has_prefix(value, "~/"))
            g_ptr_array_add(words, g_build_filename(g_get_home_dir(), value + 1, NULL));
        else
            g_ptr_array_add(words, g_strjoin(" ", value, unit, NULL));
    }
    for (; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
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
        char *text = g_option_context_get_help(context, TRUE, NULL);
        int status = reef_print_help(text);
        g_free(text);
        exit(status);
    }
    // GLib leaves the separator in place if anything after it looks like an option.
    return g_strdupv(rest + (g_strcmp0(rest[1], "--") == 0 ? 2 : 1));
}

char *reef_parse_trace_options(char **arguments, const struct reef_usage *usage)
{
    g_auto(GStrv) operands = reef_parse_options(arguments, usage);
    if (operands && g_strv_length(operands) == 1)
        return reef_follow_anchor_link(operands[0]);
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

struct reef_trace *reef_open_or_refuse(const char *path, unsigned threads)
{
    g_autoptr(GError) error = NULL;
    struct reef_trace *trace = reef_trace_open_with(path, threads, &error);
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
