#include "analyzer/screen.h"

#include "analyzer/words.h"

#include <stdbool.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 20, HANGING_INDENT = 2 };

static struct {
    FILE *stream;
    FILE *terminal;
    size_t width;
    GString *line;
    bool is_cut;
} screen;

size_t reef_screen_width(FILE *stream)
{
    if (stream == screen.stream)
        return screen.width;
    if (!isatty(fileno(stream)))
        return SIZE_MAX;
    const char *variable = g_getenv("COLUMNS");
    size_t columns = variable ? g_ascii_strtoull(variable, NULL, 10) : 0;
    struct winsize size;
    if (columns == 0 && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
        columns = size.ws_col;
    return columns ? columns : SIZE_MAX;
}

void reef_print_wrapped(FILE *out, const char *line, size_t indent, size_t width)
{
    size_t column = 0;
    for (const char *rest = line; *rest;) {
        size_t gap = strspn(rest, " ");
        g_autofree char *word = g_strndup(rest + gap, strcspn(rest + gap, " "));
        rest += gap + strlen(word);
        if (column > indent && column + gap + reef_text_width(word) > width) {
            fputc('\n', out);
            column = 0;
            gap = indent;
        }
        fprintf(out, "%*s%s", (int)gap, "", word);
        column += gap + reef_text_width(word);
    }
    fputc('\n', out);
}

// A line that is laid out in columns goes on under its last one, if that leaves room.
static size_t indent_for(const char *line, size_t width)
{
    size_t margin = strspn(line, " ");
    const char *gap = g_strrstr(line + margin, "  ");
    size_t last_column = gap ? (size_t)g_utf8_strlen(line, gap + 2 - line) : 0;
    return gap && last_column + NARROWEST <= width ? last_column : margin + HANGING_INDENT;
}

static ssize_t write_lines(void *unused, const char *text, size_t size)
{
    (void)unused;
    for (size_t i = 0; i < size; i++) {
        if (text[i] != '\n') {
            g_string_append_c(screen.line, text[i]);
            continue;
        }
        g_autofree char *line = g_utf8_make_valid(screen.line->str, -1);
        reef_print_wrapped(screen.terminal, line, indent_for(line, screen.width), screen.width);
        g_string_truncate(screen.line, 0);
    }
    return (ssize_t)size;
}

FILE *reef_screen_open(FILE *out)
{
    size_t width = reef_screen_width(out);
    FILE *stream =
        width == SIZE_MAX ? NULL : fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_lines});
    if (!stream)
        return out;
    setlinebuf(stream);
    screen.stream = stream;
    screen.terminal = out;
    screen.width = MAX(width, NARROWEST);
    screen.line = g_string_new(NULL);
    screen.is_cut = false;
    return stream;
}

void reef_screen_note_cut(void)
{
    screen.is_cut = true;
}

void reef_screen_close(FILE *stream)
{
    if (stream != screen.stream)
        return;
    if (screen.is_cut)
        fputs("\nSome columns are left out to fit this terminal. A pipe or a file gets them all.\n", stream);
    fclose(stream);
    fputs(screen.line->str, screen.terminal);
    g_string_free(screen.line, TRUE);
    screen.stream = NULL;
}
