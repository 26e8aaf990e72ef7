// One line that is redrawn, and wiped at the end of its stage. It needs no more of a terminal than a return.
#include "cli/progress_bar.h"

#include "archive/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REDRAW_US = 100000, BAR_WIDTH = 30, USUAL_COLUMNS = 80 };
#define RATE_MEMORY_US 3e6 // a stage's passes differ in speed

static GMutex mutex;
static struct {
    const char *doing;
    int64_t drawn_us;
    uint64_t drawn_done;
    double recent_done;
    double recent_us;
    bool is_full;
    int width; // of what the line shows
} bar;

static int columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static char *words_for_time_left(uint64_t left)
{
    if (left == 0)
        return g_strdup("finishing");
    double seconds = ceil((double)left / fmax(bar.recent_done, 1) * bar.recent_us / 1e6);
    if (seconds < 120)
        return g_strdup_printf("%.0f s left", seconds);
    return seconds < 7200 ? g_strdup_printf("%.0f min left", seconds / 60)
                          : g_strdup_printf("%.1f h left", seconds / 3600);
}

static void draw(uint64_t done, uint64_t total)
{
    double share = done < total ? (double)done / (double)total : 1;
    g_autofree char *left = words_for_time_left(total - MIN(done, total));
    g_autofree char *filled = g_strnfill((gsize)(share * BAR_WIDTH), '#');
    g_autofree char *line =
        g_strdup_printf("%s [%-*s] %3d%%, %s", bar.doing, BAR_WIDTH, filled, (int)(100 * share), left);
    // A line that wraps could not be redrawn.
    int room = columns() - 1;
    if ((int)strlen(line) > room) {
        g_free(line);
        line = g_strdup_printf("%d%%, %s", (int)(100 * share), left);
    }
    bar.width = MIN(MAX(bar.width, (int)strlen(line)), room);
    fprintf(stderr, "\r%-*.*s", bar.width, bar.width, line);
}

static void begin(const char *doing)
{
    memset(&bar, 0, sizeof bar);
    bar.doing = doing;
    bar.drawn_us = g_get_monotonic_time();
}

static void advance(uint64_t done, uint64_t total)
{
    if (!g_mutex_trylock(&mutex))
        return;
    double passed_us = (double)(g_get_monotonic_time() - bar.drawn_us);
    bool fills = done >= total && !bar.is_full && bar.width > 0;
    if ((passed_us >= REDRAW_US || fills) && done > bar.drawn_done) {
        double kept = exp(-passed_us / RATE_MEMORY_US);
        bar.recent_done = kept * bar.recent_done + (double)(done - bar.drawn_done);
        bar.recent_us = kept * bar.recent_us + passed_us;
        bar.drawn_us += (int64_t)passed_us;
        bar.drawn_done = done;
        bar.is_full = done >= total;
        if (!is_in_background())
            draw(done, total);
    }
    g_mutex_unlock(&mutex);
}

static void end(void)
{
    if (bar.width > 0 && !is_in_background())
        fprintf(stderr, "\r%*s\r", bar.width, "");
    bar.width = 0;
}

void reef_wipe_progress(void)
{
    g_mutex_lock(&mutex);
    end();
}

void reef_show_progress(void)
{
    static const struct reef_progress_watcher watcher = {begin, advance, end};
    if (isatty(STDERR_FILENO))
        reef_progress_watch(&watcher);
}
