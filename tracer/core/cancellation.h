// Keeps pthread_cancel away from a thread while the collector works on it, in a signal handler too.
#ifndef REEF_CANCELLATION_H
#define REEF_CANCELLATION_H

#include <stdbool.h>

// What the program had.
struct reef_cancellation {
    int state;
    int type;
    bool lets_signal_in; // and it is now blocked
};

struct reef_cancellation reef_hold_off_cancellation(void);

// The thread may end in here, so call it last.
void reef_allow_cancellation(struct reef_cancellation before);

#endif
