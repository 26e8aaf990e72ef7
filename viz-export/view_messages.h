// Pairs the messages among a view's ranks, from those ranks' events alone.
#ifndef REEF_VIEW_MESSAGES_H
#define REEF_VIEW_MESSAGES_H

#include "archive/location_reader.h"
#include "archive/view.h"

// Each note comes back once, with that of the message's other end. That is NULL if the other end was given
// none, or cannot be told for certain.
typedef void reef_note_visitor(void *context, void *send, void *receive);

struct reef_view_messages *reef_view_messages_new(const struct reef_trace *trace,
                                                  const struct reef_view *view, reef_note_visitor *visit,
                                                  void *context);

// Hands back the remaining notes, and frees all.
void reef_view_messages_finish(struct reef_view_messages *messages);

// Takes all events of the view's threads in time order, from the start of the run. Only a send or a receive
// may have a note.
void reef_view_messages_see(struct reef_view_messages *messages, const struct reef_location_reader *reader,
                            const struct reef_event *event, void *note);

static inline bool reef_is_send(const struct reef_event *event)
{
    return event->type == REEF_MPI_SEND || event->type == REEF_MPI_ISEND;
}

static inline bool reef_is_receive(const struct reef_event *event)
{
    return event->type == REEF_MPI_RECV || event->type == REEF_MPI_IRECV;
}

#endif
