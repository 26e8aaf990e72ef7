// Reads each process's events once, for the summaries, the story's trails and the pairing.
#ifndef REEF_READING_PASS_H
#define REEF_READING_PASS_H

#include "analyzer/summary.h"

// Any of the last three may be NULL.
struct reef_reading_pass {
    const struct reef_trace *trace;
    unsigned threads;
    struct reef_damage *damage; // by process
    struct reef_summaries *summaries;
    struct reef_story *story;
    struct reef_pairing *pairing;
};

// All members of the crew call this together.
void reef_read_processes(const struct reef_reading_pass *pass);

// Those that `needs` asks for; the others' tables stay empty. `checks_balance` adds the one that tells
// whether all messages and collectives match.
struct reef_summaries *reef_summaries_new(const struct reef_trace *trace, unsigned needs,
                                          bool checks_balance);

// For the chief.
void reef_summaries_report(struct reef_summaries *summaries, struct reef_findings *findings);
void reef_summaries_free(struct reef_summaries *summaries);

#endif
