// How a reader that `reeftrace open` runs asks for a location's file: through a socket in the folder where
// the file would be, with one connection for each question.
#ifndef REEF_OPEN_PROTOCOL_H
#define REEF_OPEN_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

struct reef_file_question {
    bool wants_contents;
    char name[31];
};

// With the contents comes a descriptor.
struct reef_file_answer {
    int64_t error; // 0, or a value of errno
    uint64_t size;
};

union reef_descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

// By the folder's descriptor, because its path may be too long for an address.
static inline struct sockaddr_un reef_socket_in(int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/.reeftrace-open", folder);
    return address;
}

#endif
