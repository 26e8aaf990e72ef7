#include "tracer/core/spokesman.h"

#include "common/quantity.h"
#include "common/spelling.h"
#include "tracer/core/output.h"
#include "tracer/core/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// PID:FOLDER, for the process's children and for what it becomes by exec. A launcher gives no folder, or "-"
// if it was the spokesman before its exec, and so has warned.
#define POST_VARIABLE "REEFTRACE_JOB_SPOKESMAN"

static char *closing_line;
static struct stat standard_error;
static _Atomic int descriptor = -1;

struct post {
    long pid;
    const char *folder; // NULL if nobody holds it
};

static struct post read_post(void)
{
    const char *text = getenv(POST_VARIABLE);
    const char *colon = text ? strchr(text, ':') : NULL;
    return colon ? (struct post){strtol(text, NULL, 10), colon + 1} : (struct post){0};
}

static void take_post(const char *folder)
{
    char text[PATH_MAX + 16];
    snprintf(text, sizeof text, "%d:%s", getpid(), folder);
    setenv(POST_VARIABLE, text, 1);
}

void reef_spokesman_stand_aside(void)
{
    struct post post = read_post();
    if (!post.folder || post.pid == getpid())
        take_post(post.folder && post.folder[0] ? "-" : "");
}

static bool is_first_traced(uint32_t rank)
{
    bool is_lower_traced = rank > 0 && !reef_settings.ranks;
    for (uint32_t lower = 0; lower < rank && !is_lower_traced; lower++)
        reef_parse_ranks(reef_settings.ranks, lower, &is_lower_traced);
    return !is_lower_traced;
}

// As a shell would take it back.
static void put_quoted(FILE *out, const char *path)
{
    bool is_plain = true;
    for (const char *letter = path; *letter; letter++)
        is_plain &= (unsigned char)*letter > ' ' && !strchr("!\"#$&'()*;<>?[\\]^`{|}~", *letter);
    fputs(is_plain ? "" : "'", out);
    for (; *path; path++)
        *path == '\'' ? fputs("'\\''", out) : fputc(*path, out);
    fputs(is_plain ? "" : "'", out);
}

// Many programs close standard error before they exit, and may open a file of theirs in its place.
static void prepare_closing_line(const char *folder)
{
    size_t size;
    FILE *line = fstat(STDERR_FILENO, &standard_error) == 0 ? open_memstream(&closing_line, &size) : NULL;
    if (!line)
        return;
    fprintf(line, "reeftrace: the trace is in %s; next: reeftrace analyze ", folder);
    put_quoted(line, folder);
    fputc('\n', line);
    int copy = fclose(line) == 0 ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    descriptor = copy < 0 ? -1 : reef_move_descriptor_high(copy);
}

void reef_spokesman_choose(const char *folder, uint32_t rank)
{
    struct post post = read_post();
    bool is_taken = post.folder && strcmp(post.folder, folder) == 0;
    if ((is_taken && post.pid != getpid()) || (rank != UINT32_MAX && !is_first_traced(rank)))
        return;
    // Such as ssh. It takes the post only to keep its own children quiet.
    bool helps_launcher = rank == UINT32_MAX && post.folder && post.folder[0] != '/' && post.pid == getppid();
    bool has_warned = post.folder && post.folder[0];
    take_post(folder);
    if (helps_launcher)
        return;
    for (char **entry = environ; !has_warned && *entry; entry++) {
        const char *meant = reef_misspelt_variable(*entry);
        if (meant)
            reef_say(REEF_MISSPELT_VARIABLE, (int)strcspn(*entry, "="), *entry, meant);
    }
    if (!reef_settings.quiet)
        prepare_closing_line(folder);
}

// -1 if the program has closed it, whatever has its number now.
static int take_descriptor(void)
{
    int taken = atomic_exchange(&descriptor, -1);
    struct stat now;
    bool is_ours = taken >= 0 && fstat(taken, &now) == 0 && now.st_dev == standard_error.st_dev &&
                   now.st_ino == standard_error.st_ino;
    return is_ours ? taken : -1;
}

void reef_spokesman_close(void)
{
    int saved_errno = errno;
    int taken = take_descriptor();
    if (taken >= 0)
        reef_write_without_signals(taken, closing_line, strlen(closing_line));
    errno = saved_errno;
}

// A daemon must not keep its parent's pipe open.
void reef_spokesman_forget_after_fork(void)
{
    int taken = take_descriptor();
    if (taken >= 0)
        close(taken);
}
