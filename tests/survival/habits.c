// Things that programs do and that could upset a tracer. Each comes between two equal runs of traffic,
// and prints whatever a tracer could have changed.
#include "ring.h"
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS = 3, MOST_DESCRIPTORS = 1024, SHORT_THREADS = 3000 };

#define PORTABLE_FLAGS (SA_NODEFER | SA_ONSTACK | SA_RESETHAND | SA_RESTART | SA_SIGINFO)

static void report_child(pid_t child)
{
    int status = 0;
    waitpid(child, &status, 0);
    say("child ended with %#x", (unsigned)status);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void run_thread(void *(*routine)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, NULL) != 0 || pthread_join(thread, NULL) != 0)
        say("no thread");
}

static void nothing(void)
{
}

static void fork_children(void)
{
    for (int way = 0; way < 4; way++) {
        pid_t child = fork();
        if (child == 0) {
            run_thread(do_nothing);
            if (way == 0)
                exit(11);
            if (way == 1)
                raise(SIGTERM);
            if (way == 2)
                execlp("echo", "echo", "from the child", NULL);
            _exit(12);
        }
        report_child(child);
    }
}

static void call_system(void)
{
    say("system gave %#x", (unsigned)system("echo from the shell; exit 4"));
}

// MPI keeps its own descriptors, which are low. All others go, and come back as one file of the program's.
static void close_descriptors(void)
{
    enum { FIRST = 100 };
    closefrom(FIRST);
    int own = open("own-file", O_RDWR | O_CREAT | O_TRUNC, 0666);
    for (int descriptor = FIRST; descriptor < MOST_DESCRIPTORS - FIRST; descriptor++)
        dup2(own, descriptor);
    pass_round(scenario_number());
    say("own file has %ld bytes", (long)lseek(own, 0, SEEK_END));
}

static void use_up_descriptors(void)
{
    int first = dup(STDIN_FILENO);
    int last = first;
    for (int descriptor; (descriptor = dup(STDIN_FILENO)) >= 0;)
        last = descriptor;
    say("no more descriptors: %d", errno);
    pass_round(scenario_number());
    run_thread(do_nothing);
    for (int descriptor = last; descriptor >= first && descriptor > last - 500; descriptor--)
        close(descriptor);
}

static void change_directory(void)
{
    closefrom(100);
    say("chdir gave %d", chdir("/"));
}

static void watch_errno(void)
{
    long changes = 0;
    for (long call = 0; call < scenario_number(); call++) {
        errno = EDOM;
        MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        changes += errno != EDOM;
    }
    say("errno changed %ld times", changes);
}

static volatile sig_atomic_t caught;

static void count_signal(int number)
{
    caught += number;
}

static void handle_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGUSR1, SIGTERM, SIGXCPU};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction before;
        struct sigaction after;
        sigaction(numbers[i], &(struct sigaction){.sa_handler = count_signal}, &before);
        raise(numbers[i]);
        sigaction(numbers[i], &before, &after);
        say("signal %d: default %d, flags %#x, then mine %d, caught %d, then default %d", numbers[i],
            before.sa_handler == SIG_DFL, before.sa_flags & PORTABLE_FLAGS, after.sa_handler == count_signal,
            caught, signal(numbers[i], SIG_DFL) == SIG_DFL);
    }
}

// The signal is blocked but for the wait, so a handler that merely raised it again would not be fatal.
static void die_in_sigsuspend(void)
{
    pid_t child = fork();
    if (child == 0) {
        sigset_t only;
        sigset_t before;
        sigemptyset(&only);
        sigaddset(&only, SIGTERM);
        sigprocmask(SIG_BLOCK, &only, &before);
        raise(SIGTERM);
        sigsuspend(&before);
        _exit(0);
    }
    report_child(child);
}

static void *pass_one_round(void *unused)
{
    pass_round(1);
    return unused;
}

static void start_short_threads(void)
{
    for (int i = 0; i < SHORT_THREADS; i++)
        run_thread(pass_one_round);
}

static void *finish(void *unused)
{
    say("second sum %ld", pass_bulky_round(scenario_number()));
    MPI_Finalize();
    return unused;
}

static void leave_main_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, finish, NULL);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"nothing", nothing},
        {"fork", fork_children},
        {"system", call_system},
        {"close_descriptors", close_descriptors},
        {"use_up_descriptors", use_up_descriptors},
        {"chdir", change_directory},
        {"errno", watch_errno},
        {"signals", handle_signals},
        {"sigsuspend", die_in_sigsuspend},
        {"short_threads", start_short_threads},
        {"pthread_exit", leave_main_thread},
        {NULL, NULL},
    };
    int errno_at_start = errno;
    const struct scenario *scenario = choose_scenario(scenarios, argc, argv);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_DESCRIPTORS, MOST_DESCRIPTORS});
    join_world(MPI_THREAD_SERIALIZED);
    say("errno at the start %d, first sum %ld", errno_at_start, pass_bulky_round(scenario_number()));
    scenario->play();
    finish(NULL);
    return size == 1 ? STATUS : 0;
}
