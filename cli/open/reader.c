#include "cli/open/reader.h"

#include "cli/command.h"
#include "cli/preload.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_BY_SIGNAL = 128 };

static const int passed_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static atomic_int reader;
static atomic_int early_signal;

// What the terminal sends reaches the reader by itself.
static void pass_on(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    int saved = errno;
    early_signal = number;
    if (reader > 0 && (info->si_code != SI_KERNEL || number == SIGHUP))
        kill(reader, number);
    errno = saved;
}

static char **with_anchor(char **command, const char *anchor)
{
    guint count = g_strv_length(command);
    char **words = g_new0(char *, count + 2);
    bool has_place = false;
    for (guint i = 0; i < count; i++) {
        g_auto(GStrv) pieces = g_strsplit(command[i], "{}", -1);
        words[i] = g_strjoinv(anchor, pieces);
        has_place |= strstr(command[i], "{}") != NULL;
    }
    words[count] = has_place ? NULL : g_strdup(anchor);
    return words;
}

// Returns a value of errno.
static int spawn(char **words)
{
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    pid_t pid = 0;
    int failure = posix_spawnp(&pid, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    reader = pid;
    if (!failure && early_signal)
        kill(pid, early_signal);
    return failure;
}

int reef_run_reader(char **command, const char *anchor)
{
    g_auto(GStrv) words = with_anchor(command, anchor);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++) {
        struct sigaction before;
        if (sigaction(passed_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(passed_signals[i],
                      &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                      NULL);
    }
    signal(SIGCHLD, SIG_DFL);
    int failure = spawn(words);
    if (failure)
        return reef_refuse_to_run(words[0], failure);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(reader, &status, 0));
    reader = 0;
    return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}
