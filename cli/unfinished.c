#include "cli/unfinished.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { OPEN_LEVELS = 8 };

static GMutex mutex;
static GSList *folders;
static sem_t signalled;
static atomic_int fatal_signal;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

static bool remove_tree(const char *path)
{
    return nftw(path, remove_entry, OPEN_LEVELS, FTW_DEPTH | FTW_PHYS) == 0;
}

// A thread with a table of descriptors to itself can close some that the others still use.
static void *remove_tree_with_own_descriptors(void *path)
{
    if (unshare(CLONE_FILES) == 0)
        for (int descriptor = 0; descriptor <= OPEN_LEVELS; descriptor++)
            close(descriptor);
    remove_tree(path);
    return NULL;
}

static void remove_made_parents(const struct reef_unfinished_folder *folder)
{
    g_autofree char *parent = g_canonicalize_filename(folder->parent, NULL);
    for (unsigned i = 0; i < folder->made_parents && (rmdir(parent) == 0 || errno != ENOTEMPTY); i++)
        *strrchr(parent, '/') = 0;
}

static void remove_folder(const struct reef_unfinished_folder *folder)
{
    // Under another name, threads that are still at work can add nothing to it.
    g_autofree char *aside = g_strconcat(folder->path, "-gone", NULL);
    char *path = rename(folder->path, aside) == 0 ? aside : folder->path;
    GThread *second_try = !remove_tree(path) && errno == EMFILE
                              ? g_thread_try_new("remover", remove_tree_with_own_descriptors, path, NULL)
                              : NULL;
    if (second_try)
        g_thread_join(second_try);
    remove_made_parents(folder);
}

static void note_signal(int number)
{
    int saved = errno;
    fatal_signal = number;
    sem_post(&signalled);
    errno = saved;
}

void reef_remove_unfinished(void)
{
    g_mutex_lock(&mutex);
    for (const GSList *each = folders; each; each = each->next)
        remove_folder(each->data);
}

// Removing a tree is too much for a signal handler.
static void *await_signal(void *unused)
{
    while (sem_wait(&signalled) != 0)
        continue;
    // The other threads would complain of the files that vanish.
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    reef_remove_unfinished();
    signal(fatal_signal, SIG_DFL);
    raise(fatal_signal);
    _exit(128 + fatal_signal); // the first process of a container cannot signal itself
    return unused;
}

static void watch_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    static GThread *watcher;
    if (watcher)
        return;
    // Past a limit on the size of files, a write then fails like any other.
    signal(SIGXFSZ, SIG_IGN);
    sem_init(&signalled, 0, 0);
    watcher = g_thread_try_new("signals", await_signal, NULL, NULL);
    for (size_t i = 0; watcher && i < G_N_ELEMENTS(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

static unsigned count_missing(const char *folder)
{
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    unsigned missing = 0;
    for (; path[0] && access(path, F_OK) != 0; missing++)
        *strrchr(path, '/') = 0;
    return missing;
}

static void forget(struct reef_unfinished_folder *folder)
{
    folders = g_slist_remove(folders, folder);
    g_free(folder->path);
    g_free(folder->parent);
    g_free(folder);
}

struct reef_unfinished_folder *reef_unfinished_folder_new(const char *parent, bool makes_parents)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&mutex);
    watch_signals();
    struct reef_unfinished_folder *folder = g_new(struct reef_unfinished_folder, 1);
    *folder = (struct reef_unfinished_folder){g_build_filename(parent, ".unfinished-XXXXXX", NULL),
                                              g_strdup(parent), makes_parents ? count_missing(parent) : 0};
    folders = g_slist_prepend(folders, folder);
    if ((!makes_parents || g_mkdir_with_parents(parent, 0777) == 0) && g_mkdtemp(folder->path))
        return folder;
    int cause = errno;
    remove_made_parents(folder);
    forget(folder);
    errno = cause;
    return NULL;
}

void reef_unfinished_folder_free(struct reef_unfinished_folder *folder)
{
    g_mutex_lock(&mutex);
    remove_folder(folder);
    forget(folder);
    g_mutex_unlock(&mutex);
}

void reef_hold_signals(void)
{
    g_mutex_lock(&mutex);
}

void reef_release_signals(void)
{
    g_mutex_unlock(&mutex);
}
