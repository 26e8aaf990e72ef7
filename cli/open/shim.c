// Is preloaded into an OTF2 reader. libotf2 reaches its files through fopen and stat alone. Where one of
// those finds no file of a location, this asks `reeftrace open` for it. All other calls go their usual way.
#undef _FILE_OFFSET_BITS
#include "cli/open/protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INTERPOSES(name) __asm__(name) __attribute__((visibility("default")))

static bool is_name_of_location(const char *name)
{
    const char *suffix = name + strspn(name, "0123456789");
    return suffix > name && strlen(name) < sizeof((struct reef_file_question){0}).name &&
           (strcmp(suffix, ".evt") == 0 || strcmp(suffix, ".def") == 0 || strcmp(suffix, ".snap") == 0);
}

// -1 if nobody serves the folder of `path`, which ends at `name`.
static int connect_beside(const char *path, const char *name)
{
    char folder_path[PATH_MAX];
    snprintf(folder_path, sizeof folder_path, "%.*s.", (int)(name - path), path);
    int folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct sockaddr_un address = reef_socket_in(folder);
    int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (link >= 0 && TEMP_FAILURE_RETRY(connect(link, (struct sockaddr *)&address, sizeof address)) != 0) {
        close(link);
        link = -1;
    }
    int cause = errno;
    close(folder);
    errno = cause;
    return link;
}

static struct reef_file_answer exchange(int link, const struct reef_file_question *question, int *contents)
{
    struct reef_file_answer answer;
    union reef_descriptor_message control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&answer, sizeof answer},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(send(link, question, sizeof *question, MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recvmsg(link, &message, MSG_CMSG_CLOEXEC)) != sizeof answer)
        return (struct reef_file_answer){EIO, 0};
    if (contents && answer.error == 0 && !CMSG_FIRSTHDR(&message))
        return (struct reef_file_answer){EMFILE, 0};
    if (contents && answer.error == 0)
        memcpy(contents, CMSG_DATA(&control.header), sizeof *contents);
    return answer;
}

// For a call that has just failed. False, with errno set, unless the file is served.
static bool ask_for(const char *path, uint64_t *size, int *contents)
{
    if (errno != ENOENT)
        return false;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!is_name_of_location(name))
        return false;
    int link = connect_beside(path, name);
    if (link < 0) {
        errno = errno == EMFILE ? EMFILE : ENOENT;
        return false;
    }
    struct reef_file_question question = {.wants_contents = contents != NULL};
    memcpy(question.name, name, strlen(name));
    struct reef_file_answer answer = exchange(link, &question, contents);
    close(link);
    *size = answer.size;
    errno = (int)answer.error;
    return answer.error == 0;
}

static FILE *open_file(const char *function, const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, function);
    FILE *file = next(path, mode);
    uint64_t size;
    int contents = -1;
    if (file || mode[0] != 'r' || strchr(mode, '+') || !ask_for(path, &size, &contents))
        return file;
    file = fdopen(contents, mode);
    if (!file)
        close(contents);
    return file;
}

FILE *reef_fopen(const char *path, const char *mode) INTERPOSES("fopen");
FILE *reef_fopen(const char *path, const char *mode)
{
    return open_file("fopen", path, mode);
}

FILE *reef_fopen64(const char *path, const char *mode) INTERPOSES("fopen64");
FILE *reef_fopen64(const char *path, const char *mode)
{
    return open_file("fopen64", path, mode);
}

_Static_assert(sizeof(struct stat) == sizeof(struct stat64), "one function serves as stat and as stat64");

int reef_stat(const char *path, struct stat *info) INTERPOSES("stat");
int reef_stat(const char *path, struct stat *info)
{
    uint64_t size;
    if (fstatat(AT_FDCWD, path, info, 0) == 0)
        return 0;
    if (!ask_for(path, &size, NULL))
        return -1;
    *info = (struct stat){
        .st_mode = S_IFREG | S_IRUSR, .st_nlink = 1, .st_uid = geteuid(), .st_size = (off_t)size};
    return 0;
}

int reef_stat64(const char *path, struct stat *info) INTERPOSES("stat64") __attribute__((alias("stat")));

// What programs call that were built against a glibc before 2.33.
int reef_xstat(int version, const char *path, struct stat *info) INTERPOSES("__xstat");
int reef_xstat(int version, const char *path, struct stat *info)
{
    (void)version;
    return reef_stat(path, info);
}

int reef_xstat64(int version, const char *path, struct stat *info) INTERPOSES("__xstat64")
    __attribute__((alias("__xstat")));
