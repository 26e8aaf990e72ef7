#include "cli/launch.h"

#include "archive/courier.h"
#include "archive/crew.h"
#include "archive/failure.h"
#include "archive/identity.h"
#include "cli/command.h"
#include "cli/preload.h"
#include "cli/progress_bar.h"
#include "cli/unfinished.h"
#include "common/launcher.h"
#include "common/settings.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#define CHOICE REEF_MPI_VARIABLE

// The first whose variables are set counts. Slurm's come last: under mpirun they describe the daemons.
static const struct launcher {
    const char *size;
    const char *rank;
    const char *library;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "openmpi"},
    {"PMI_SIZE", "PMI_RANK", "mpich"},
    {"SLURM_STEP_NUM_TASKS", "PMIX_RANK", "openmpi"},
    {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", NULL},
};

static uint64_t number_in(const char *variable)
{
    return g_ascii_strtoull(g_getenv(variable), NULL, 10);
}

// NULL unless the variables speak of several processes.
static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
        if (g_getenv(launchers[i].size) && g_getenv(launchers[i].rank))
            return number_in(launchers[i].size) > 1 ? &launchers[i] : NULL;
    return NULL;
}

static GString *read_of_process(uint32_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, file);
    g_autofree char *text = NULL;
    gsize size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    return g_string_new_len(text, (gssize)size);
}

// The variables also reach the children of a rank and of a job's script, which have no partners. So only
// wrappers such as time and numactl may stand between the launcher and us: they end in our own arguments.
static bool was_launched(char **arguments)
{
    g_autoptr(GString) ours = g_string_new(NULL);
    for (char **word = arguments; *word; word++)
        g_string_append_len(ours, *word, (gssize)strlen(*word) + 1);
    for (uint32_t pid = (uint32_t)getppid(); pid > 0; pid = reef_process_facts(pid).parent) {
        g_autoptr(GString) name = read_of_process(pid, "comm");
        g_autoptr(GString) words = read_of_process(pid, "cmdline");
        // /proc may hide another user's process, such as Slurm's daemon.
        if (name->len == 0 ||
            (reef_is_launcher(g_strchomp(name->str)) && strcmp(name->str, "reeftrace") != 0))
            return true;
        if (words->len < ours->len || memcmp(words->str + words->len - ours->len, ours->str, ours->len) != 0)
            return false;
    }
    return false;
}

// Not dprintf: its text would come twice if another thread flushed all streams meanwhile.
static void print_fault(const char *text)
{
    for (ssize_t written;
         *text && (written = TEMP_FAILURE_RETRY(write(STDERR_FILENO, text, strlen(text)))) > 0;)
        text += written;
}

static void abandon(const char *message)
{
    reef_remove_unfinished();
    if (message) {
        reef_wipe_progress();
        print_fault(message);
    }
}

static void end_process(const char *message, int cause)
{
    static GMutex first; // the other threads that fail stop here
    g_mutex_lock(&first);
    reef_wipe_progress();
    int status =
        reef_refuse("%s%s", message, cause == EMFILE ? "; raise 'ulimit -n', or use fewer threads" : "");
    while (reef_crew_size() > 1) // the courier ends all members
        pause();
    reef_remove_unfinished();
    _exit(status);
}

// Returns why it could not, or NULL.
static char *start_mpi(const char *library)
{
    if (!library)
        return g_strdup("srun was given no --mpi=pmix or --mpi=pmi2");
    g_autofree char *name = g_strdup_printf("libreeftrace-%s.so", library);
    g_autofree char *path = reef_find_library(name, ".");
    if (!path)
        return g_strdup_printf("this installation has no %s", name);
    // Open MPI's own modules look for its symbols among the global ones.
    void *handle = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const struct reef_mpi_module *module = handle ? dlsym(handle, REEF_MPI_MODULE_SYMBOL) : NULL;
    if (!module)
        return g_strdup(dlerror());
    if (!reef_courier_open(module, (struct reef_courier_failure){abandon, REEF_EXIT_REFUSED}))
        return g_strdup_printf("the MPI of %s does not suit this launcher, or allows no threads", name);
    return NULL;
}

static void log_fault(const char *domain, GLogLevelFlags level, const char *text, void *unused)
{
    (void)unused;
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        g_printerr("%s: %s\n", domain ? domain : "reeftrace", text);
}

// The descriptors stay, for the last words of a member that crashes.
static void fall_silent(void)
{
    FILE **streams[] = {&stdout, &stderr};
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        FILE *nowhere = fopen("/dev/null", "we");
        if (nowhere)
            *streams[i] = nowhere;
    }
    g_set_printerr_handler(print_fault);
    g_log_set_default_handler(log_fault, NULL);
}

static int disband(int status)
{
    uint64_t worst = (uint64_t)status;
    if (reef_crew_size() > 1) {
        fflush(NULL);
        reef_crew_max(&worst, 1);
        reef_courier_close();
    }
    return (int)worst;
}

// --help ends the process by itself.
static void disband_at_exit(void)
{
    disband(0);
}

static int run_as_crew(int (*run)(char **arguments), char **arguments)
{
    if (!reef_is_chief())
        fall_silent();
    atexit(disband_at_exit);
    return disband(run(arguments));
}

int reef_launch_command(int (*run)(char **arguments), char **arguments, enum reef_sharing sharing)
{
    reef_end_process_with(end_process);
    const struct launcher *launcher = sharing == REEF_EACH_ITS_OWN ? NULL : find_launcher();
    const char *choice = sharing == REEF_EACH_ITS_OWN || !g_getenv(CHOICE) ? "" : g_getenv(CHOICE);
    bool names_library = strcmp(choice, "openmpi") == 0 || strcmp(choice, "mpich") == 0;
    if (!names_library && !g_strv_contains((const char *const[]){"", "0", "1", NULL}, choice))
        return reef_refuse(CHOICE "=%s: expected 0, 1, openmpi or mpich", choice);
    if (choice[0] == '0' || (!launcher && !names_library) || (!choice[0] && !was_launched(arguments)))
        return run(arguments);

    g_autofree char *obstacle = NULL;
    if (sharing == REEF_AS_A_CREW && !(obstacle = start_mpi(names_library ? choice : launcher->library)))
        return run_as_crew(run, arguments);
    if (launcher && number_in(launcher->rank) > 0)
        return 0;
    if (launcher && obstacle)
        fprintf(stderr, "reeftrace: the first process works alone: %s\n", obstacle);
    return run(arguments);
}

unsigned reef_own_cores(void)
{
    unsigned cores = g_get_num_processors();
    cpu_set_t allowed;
    if (reef_crew_size() > 1 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = MIN((unsigned)CPU_COUNT(&allowed),
                    (unsigned)(sysconf(_SC_NPROCESSORS_ONLN) / reef_courier_world()->on_this_node));
    return MAX(cores, 1);
}
