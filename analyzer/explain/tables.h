// The tables that come from the story. For a story that is not told, `story` is NULL and they stay empty.
#ifndef REEF_EXPLAIN_TABLES_H
#define REEF_EXPLAIN_TABLES_H

#include "analyzer/explain/story.h"
#include "analyzer/table.h"

// All members of the crew call reef_report_waits and reef_report_efficiency together.

// `wait_causes` and `waits`, which gets rows only `by_rank`.
void reef_report_waits(const struct reef_story *story, unsigned threads, bool by_rank,
                       struct reef_report *report);

// Is shown each stretch of the critical path.
struct reef_path_tally *reef_path_tally_new(const struct reef_story *story);
void reef_path_tally_add(struct reef_path_tally *tally, uint32_t process, uint32_t activity,
                         uint64_t time_ns);

// `critical_path` and `path_names`. Frees the tally, which may be NULL.
void reef_report_critical_path(struct reef_path_tally *tally, struct reef_report *report);

// `efficiency`, `efficiency_over_time` and `steps`.
void reef_report_efficiency(const struct reef_story *story, unsigned threads, struct reef_report *report);

void reef_report_what_if(const struct reef_story *story, struct reef_report *report);

// Is shown the same, from the path's end to its start. `idle_ns` is of the program's own code: how much of it
// lies between its process's first and last GPU work, with no kernel running.
struct reef_path_witness *reef_path_witness_new(const struct reef_story *story);
void reef_path_witness_see(struct reef_path_witness *witness, uint32_t process_index,
                           const struct reef_activity *activity, uint64_t begin_ns, uint64_t end_ns,
                           uint64_t idle_ns);

// Comes last, as it reads the other tables. Frees the witness, which may be NULL.
void reef_report_advice(struct reef_path_witness *witness, struct reef_report *report);

#endif
