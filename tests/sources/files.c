// Reads and writes files in the working directory.
#include "tests/survival/scenario.h"

#include "include/reeftrace/regions.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (say("line %d failed", __LINE__), exit(1)))

enum { BLOCK = 8192, SIZE_LIMIT = 1 << 30 };

// What the compiler calls under _FORTIFY_SOURCE.
ssize_t __read_chk(int, void *, size_t, size_t);
ssize_t __pread64_chk(int, void *, size_t, off64_t, size_t);

static char data[4 * BLOCK];
static int log_file;

static int create(const char *name)
{
    return open(name, O_RDWR | O_CREAT | O_TRUNC, 0666);
}

static void every_call(void)
{
    int file = create("data");
    struct iovec two[] = {{data, BLOCK}, {data, BLOCK}};
    errno = EDOM;
    CHECK(write(file, data, BLOCK) + pwrite(file, data, BLOCK, BLOCK) + writev(file, two, 2) +
              pwritev(file, two, 2, 0) + pwritev2(file, two, 1, 0, 0) ==
          7L * BLOCK);
    CHECK(fsync(file) == 0 && fdatasync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
    CHECK(read(file, data, 10) + __read_chk(file, data, 20, BLOCK) + pread(file, data, 30, 0) +
              __pread64_chk(file, data, 40, 0, BLOCK) + readv(file, two, 2) + preadv(file, two, 1, 0) +
              preadv2(file, two, 2, 3L * BLOCK - 5, 0) ==
          105 + 3L * BLOCK);
    CHECK(errno == EDOM);
    CHECK(write(open("data", O_RDONLY), data, 1) == -1 && errno == EBADF);
}

static void no_files(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], data, 5) == 5 && read(ends[0], data, 5) == 5);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], data, 5) == 5);
    CHECK(write(open("/dev/null", O_WRONLY), data, 5) == 5);
    CHECK(read(open("/proc/self/stat", O_RDONLY), data, 5) == 5);
    CHECK(read(open("/sys/devices/system/cpu/online", O_RDONLY), data, 1) == 1);
    CHECK(read(-1, data, 1) == -1 && errno == EBADF);
}

// All of these have one descriptor, and the last two may well have one inode.
static void one_descriptor(void)
{
    int file = create("first");
    CHECK(write(file, data, 1) == 1);
    CHECK(syscall(SYS_close, file) == 0 && create("second") == file && write(file, data, 2) == 2);
    int ends[2];
    CHECK(pipe(ends) == 0 && dup2(ends[1], file) == file && write(file, data, 100) == 100);
    CHECK(close(file) == 0 && create("third") == file && unlink("third") == 0 && write(file, data, 3) == 3);
    CHECK(close(file) == 0 && create("=4th\t\033[0m \xff") == file && write(file, data, 4) == 4);
}

static void copy_bytes(void)
{
    int from = create("from");
    int to = create("to");
    CHECK(ftruncate(from, scenario_number()) == 0);
    while (read(from, data, 1) == 1)
        CHECK(write(to, data, 1) == 1);
}

static void copy_bytes_and_wait(void)
{
    copy_bytes();
    say("ready");
    sleep_forever();
}

static void many_files(void)
{
    for (long i = 0; i < scenario_number(); i++) {
        char name[32];
        snprintf(name, sizeof name, "file-%ld", i);
        int file = create(name);
        CHECK(write(file, data, 3) == 3 && close(file) == 0 && unlink(name) == 0);
    }
}

// A write past the size limit raises this signal, so the handler runs within the call.
static void write_too_far(void (*handler)(int))
{
    signal(SIGXFSZ, handler);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){SIZE_LIMIT, SIZE_LIMIT});
    CHECK(pwrite(log_file, data, 1, SIZE_LIMIT) == -1 && errno == EFBIG);
}

// NOLINTBEGIN(bugprone-signal-handler): they interrupt nothing but that write
static void never_return(int number)
{
    (void)number;
    say("ready");
    sleep_forever();
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}
// NOLINTEND(bugprone-signal-handler)

static atomic_long handled;

static void write_to_log(int number)
{
    (void)number;
    handled += write(log_file, data, 1) == 1;
}

static void hang(void)
{
    log_file = create("log");
    write_too_far(never_return);
}

static void interrupted_calls(void)
{
    log_file = create("log");
    write_too_far(write_to_log);
    for (volatile int i = 0; i < 3; i++)
        if (sigsetjmp(way_out, 1) == 0)
            write_too_far(jump_out);
    CHECK(write(log_file, data, 10) == 10);
}

// The handler comes in the middle of malloc, of the collector's records, and of its compressing.
static void signal_storm(void)
{
    int file = create("data");
    log_file = create("log");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_to_log, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (long i = 0; i < scenario_number(); i++) {
        reeftrace_begin("step");
        void *volatile memory = malloc(2000 + i % 5000);
        CHECK(pwrite(file, data, i % 2 ? 1 : BLOCK, 0) > 0);
        free(memory);
        reeftrace_end();
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    say("%ld", handled);
}

static void *write_until_cancelled(void *unused)
{
    for (;;)
        handled += pwrite(log_file, data, 1, 0);
    return unused;
}

static void cancellation(void)
{
    pthread_t thread;
    void *result;
    log_file = create("log");
    pthread_create(&thread, NULL, write_until_cancelled, NULL);
    while (handled < 100)
        nap(1);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    say("%ld", handled);
}

static void children(void)
{
    log_file = create("log");
    CHECK(write(log_file, data, 1) == 1);
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
    if (vfork() == 0)
        _exit(write(log_file, data, 10) != 10); // NOLINT(clang-analyzer-unix.Vfork)
    if (fork() == 0)
        _exit(write(log_file, data, 100) != 100);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        syscall(SYS_exit, write(log_file, data, 1000) != 1000);
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    CHECK(write(log_file, data, 2) == 2 && lseek(log_file, 0, SEEK_CUR) == 1113);
}

// This runs before the constructor of any library.
__attribute__((no_sanitize("address", "undefined"))) static void write_early(void)
{
    if (write(STDOUT_FILENO, "", 0) != 0)
        _exit(3);
}
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = write_early;

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"every_call", every_call},
        {"no_files", no_files},
        {"one_descriptor", one_descriptor},
        {"copy_bytes", copy_bytes},
        {"copy_bytes_and_wait", copy_bytes_and_wait},
        {"many_files", many_files},
        {"hang", hang},
        {"interrupted_calls", interrupted_calls},
        {"signal_storm", signal_storm},
        {"cancellation", cancellation},
        {"children", children},
        {NULL, NULL},
    };
    choose_scenario(scenarios, argc, argv)->play();
}
