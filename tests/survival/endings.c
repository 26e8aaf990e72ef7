// Passes as many rounds as the second argument says. Then rank 1 ends as told, while the others sleep.
#include "ring.h"
#include "scenario.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

__attribute__((weak)) void faulty_disk_arm(void);

static void call_abort(void)
{
    MPI_Abort(MPI_COMM_WORLD, 7);
}

static void segfault(void)
{
    volatile int *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *forbidden = 1;
}

static void exit_at_once(void)
{
    _exit(5);
}

static void exit_in_order(void)
{
    exit(6);
}

static void kill_self(void)
{
    raise(SIGKILL);
}

static void run_other_program(void)
{
    execlp("false", "false", NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"mpi_abort", call_abort},
        {"segfault", segfault},
        {"abort", abort},
        {"_exit", exit_at_once},
        {"exit", exit_in_order},
        {"sigkill", kill_self},
        {"exec", run_other_program},
        {"sleep", sleep_forever},
        {"finalize", NULL},
        {NULL, NULL},
    };
    const struct scenario *scenario = choose_scenario(scenarios, argc, argv);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    join_world(MPI_THREAD_SINGLE);
    pass_round(scenario_number());
    if (!scenario->play) {
        MPI_Finalize();
        if (faulty_disk_arm)
            faulty_disk_arm();
        return 0;
    }
    meet_test("done");
    if (rank == 1)
        scenario->play();
    sleep_forever();
}
