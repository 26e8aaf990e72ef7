#include "cli/open/server.h"

#include "cli/open/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

struct reef_file_server {
    reef_location_expander *expand;
    void *context;
    int listener;
    int stop;
    GThread *thread;
    GHashTable *files; // GString by name, from the last expansion
    GError *error;     // the first
};

static void free_file(void *file)
{
    g_string_free(file, TRUE);
}

static bool append(void *files, uint64_t location, const char *suffix, const void *bytes, size_t size,
                   GError **error)
{
    (void)error;
    g_autofree char *name = g_strdup_printf("%" PRIu64 "%s", location, suffix);
    GString *file = g_hash_table_lookup(files, name);
    if (!file)
        g_hash_table_insert(files, g_steal_pointer(&name), file = g_string_new(NULL));
    g_string_append_len(file, bytes, (gssize)size);
    return true;
}

// NULL with errno set.
static const GString *find_file(struct reef_file_server *server, const char *name)
{
    if (!g_hash_table_contains(server->files, name)) {
        g_hash_table_remove_all(server->files);
        if (!server->expand(server->context, g_ascii_strtoull(name, NULL, 10),
                            &(struct reef_file_sink){append, server->files},
                            server->error ? NULL : &server->error)) {
            g_hash_table_remove_all(server->files);
            errno = EIO;
            return NULL;
        }
    }
    const GString *file = g_hash_table_lookup(server->files, name);
    errno = ENOENT;
    return file;
}

// -1 with errno set.
static int put_in_memory(const char *name, const GString *file)
{
    int contents = memfd_create(name, MFD_CLOEXEC);
    for (size_t done = 0; contents >= 0 && done < file->len;) {
        ssize_t written = pwrite(contents, file->str + done, file->len - done, (off_t)done);
        if (written < 0) {
            close(contents);
            return -1;
        }
        done += (size_t)written;
    }
    return contents;
}

static void answer_question(struct reef_file_server *server, int link)
{
    struct reef_file_question question;
    if (recv(link, &question, sizeof question, 0) != sizeof question)
        return;
    question.name[sizeof question.name - 1] = 0;
    const GString *file = find_file(server, question.name);
    int contents = file && question.wants_contents ? put_in_memory(question.name, file) : -1;
    bool is_served = file && (contents >= 0 || !question.wants_contents);
    struct reef_file_answer answer = {is_served ? 0 : errno, file ? file->len : 0};
    if (file && !is_served && !server->error)
        reef_fail_errno(&server->error, question.name, "hold it in memory");

    union reef_descriptor_message control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&answer, sizeof answer}, .msg_iovlen = 1};
    if (contents >= 0) {
        control.header = (struct cmsghdr){CMSG_LEN(sizeof contents), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &contents, sizeof contents);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    sendmsg(link, &message, MSG_NOSIGNAL);
    if (contents >= 0)
        close(contents);
}

// False once the server is to stop.
static bool await(const struct reef_file_server *server, int descriptor)
{
    struct pollfd awaited[] = {{server->stop, POLLIN, 0}, {descriptor, POLLIN, 0}};
    return TEMP_FAILURE_RETRY(poll(awaited, G_N_ELEMENTS(awaited), -1)) > 0 && awaited[0].revents == 0;
}

static void *serve(void *context)
{
    struct reef_file_server *server = context;
    while (await(server, server->listener)) {
        int link = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (link < 0)
            continue;
        if (await(server, link))
            answer_question(server, link);
        close(link);
    }
    return NULL;
}

static bool listen_in(const char *path, int listener)
{
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    struct sockaddr_un address = reef_socket_in(folder);
    bool listens =
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, SOMAXCONN) == 0;
    close(folder);
    return listens;
}

struct reef_file_server *reef_file_server_start(const char *folder, reef_location_expander *expand,
                                                void *context, GError **error)
{
    struct reef_file_server *server = g_new(struct reef_file_server, 1);
    *server = (struct reef_file_server){
        .expand = expand,
        .context = context,
        .listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
        .stop = eventfd(0, EFD_CLOEXEC),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file)};
    if (server->listener < 0 || server->stop < 0 || !listen_in(folder, server->listener))
        reef_fail_errno(error, folder, "make a socket there");
    else if ((server->thread = g_thread_try_new("files", serve, server, error)))
        return server;
    reef_file_server_stop(server, NULL);
    return NULL;
}

bool reef_file_server_stop(struct reef_file_server *server, GError **error)
{
    if (server->thread) {
        eventfd_write(server->stop, 1);
        g_thread_join(server->thread);
    }
    close(server->listener);
    close(server->stop);
    g_hash_table_unref(server->files);
    bool has_served_all = !server->error;
    if (server->error)
        g_propagate_error(error, server->error);
    g_free(server);
    return has_served_all;
}
