// What a process writes down while its events are read, and reads back once its partners' letters have come.
// Each entry is a head, the group that its kind names, and the groups that its flags name.
#ifndef REEF_JOURNAL_H
#define REEF_JOURNAL_H

#include "analyzer/store/tape.h"

enum reef_entry_kind {
    REEF_ENTRY_LINE,       // the first use of a line: all messages to one rank, or from one
    REEF_ENTRY_END,        // of a message
    REEF_ENTRY_SERIES,     // the first use of a communicator or window for collectives
    REEF_ENTRY_COLLECTIVE, // the next of a series
    REEF_ENTRY_RELEASE,    // known within the process, for the thread's open call
    REEF_ENTRY_AWAIT,      // a signal, for the same
    REEF_ENTRY_CALL,       // that call has ended
    REEF_ENTRY_STAGING,    // the sums of its collectives that were staged through the host
};

struct reef_entry_head {
    uint64_t kind_and_flags;
    uint64_t subject; // the number of the line or the series, or else the thread's place in its process
};
enum { REEF_ENTRY_KINDS = 8 };

// Calls are numbered for each thread. An age of 1 is the call that ends next, 2 the one before, 0 none.
struct reef_call_mention {
    uint64_t thread;
    uint64_t age;
};

struct reef_line_entry {
    uint64_t peer; // a rank, as a short id
    uint64_t sends;
};

enum reef_end_flag {
    REEF_END_HAS_LABEL = 1 << 0,
    REEF_END_HAS_SIZE = 1 << 1,
    REEF_END_HAS_DETAILS = 1 << 2,
    REEF_END_IS_VOID = 1 << 3,
    REEF_END_IS_UNCERTAIN = 1 << 4,
};

struct reef_end_entry {
    uint64_t time_step;
    uint64_t done_after_ns;
    uint64_t call_age;
};

// The same end, in the letter to its partner.
struct reef_end_letter {
    uint64_t flags;
    uint64_t posted_step;
    uint64_t recorded_after_ns; // these two count from the posting
    uint64_t attended_after_ns; // the start of the call that completed it; 0 for the same call, or none
};

// For either, where it differs from the last on its line. The first is compared with zeros.
struct reef_end_label {
    uint64_t comm;
    uint64_t tag;
    uint64_t thread; // its place in the process: of the call in a journal, and of the posting in a letter
};

// The same, in a journal alone.
struct reef_end_size {
    uint64_t bytes; // 0 for a receive that was not staged, since nothing counts them
};

// For either, where any of these is not 0.
struct reef_end_details {
    uint64_t unrecorded;
    uint64_t further_parts;
    uint64_t memory;         // of its buffer
    uint64_t device;         // a short id
    uint64_t staged;         // 0, or 1 more than its part of the time of a download or an upload
    uint64_t other_location; // a short id: of the call that completed it, where that is another
    uint64_t posted_signal;
    uint64_t attended_signal;
};

struct reef_series_entry {
    uint64_t comm;
    uint64_t window; // a short id
};

struct reef_release_entry {
    uint64_t time_ns;
    uint64_t location;
    uint64_t kind;
    uint64_t signal;
};

struct reef_await_entry {
    uint64_t signal;
};

// The flag says whether it polls.
struct reef_call_entry {
    uint64_t begin_step;
    uint64_t length_ns;
    uint64_t region; // these two are short ids
    uint64_t site;
    uint64_t mentions;
};

struct reef_staging_entry {
    uint64_t count;
    uint64_t bytes;
    uint64_t copy_ns;
    uint64_t message_ns;
};

#define REEF_JOURNAL_HEAD(journal, kind, flags, subject) \
    REEF_TAPE_WRITE(journal, struct reef_entry_head, (kind) + REEF_ENTRY_KINDS * (uint64_t)(flags), subject)

#endif
