// Pairs the sends and the receives of each route in their order, whichever come first.
#ifndef REEF_BACKLOG_H
#define REEF_BACKLOG_H

#include "analyzer/pairing/routes.h"

// The user's own type begins with this. It must come from g_malloc, and is freed once it is used up.
struct reef_queued {
    struct reef_queued *next;
    uint64_t count; // of messages that it stands for
};

// Gets both before their counts go down. One is NULL for what is left in the end.
typedef void reef_pair_visitor(void *context, struct reef_route route, struct reef_queued *send,
                               struct reef_queued *receive);

struct reef_backlog;

struct reef_backlog *reef_backlog_new(reef_pair_visitor *visit, void *context);

// Returns by how much the number of those that wait has changed, on its side and on the other.
struct reef_waiting {
    int own;
    int others;
};
struct reef_waiting reef_backlog_add(struct reef_backlog *backlog, struct reef_route route, bool sends,
                                     struct reef_queued *item);

// Visits what is left, and frees all.
void reef_backlog_finish(struct reef_backlog *backlog);

#endif
