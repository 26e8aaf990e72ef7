// Finds what ties the processes together: messages, collectives and shared GPUs. No stage reads two
// processes' events side by side, so threads and the members of a crew can share each.
//
// 1. While a process's events are read, it writes a journal, and letters to all that it deals with.
// 2. The letters about each collective and each shared GPU are put together, and answered.
// 3. Each process goes through its journal, with the letters and the answers that it has got.
#ifndef REEF_PAIRING_H
#define REEF_PAIRING_H

#include "analyzer/flow_tally.h"
#include "analyzer/spans.h"
#include "analyzer/store/mail.h"
#include "archive/view.h"
#include "symbols/names.h"

struct reef_story;

struct reef_pairing_totals {
    uint64_t unmatched_messages;    // sends and receives without a partner
    uint64_t uncertain;             // those of them that may have one in a missing part of the trace
    uint64_t unmatched_collectives; // that a member never entered, or as another kind. REEF_NULL with holes
    uint64_t spill_failure;
};

enum reef_mail_kind {
    REEF_MAIL_MESSAGES,    // to a process: sends or not, from a process
    REEF_MAIL_ATTENDANCES, // to a communicator, window and round: from a process
    REEF_MAIL_GATHERINGS,  // to a process: from a communicator, window and round
    REEF_MAIL_GPU_WORK,    // to a device: from a process
    REEF_MAIL_GPU_TURNS,   // to a process: from a device
    REEF_MAIL_REMAINS,     // to the chief: from a stage and a process
    REEF_MAIL_KINDS
};

enum reef_process_trait { REEF_IS_UNCERTAIN = 1 << 0, REEF_HAS_GAPS = 1 << 1, REEF_IS_STUCK = 1 << 2 };

struct reef_pairing {
    const struct reef_trace *trace;
    const struct reef_view *view; // of what is reported; all is read
    struct reef_story *story;     // NULL if no holdups are asked for

    struct reef_spill *spill;
    struct reef_mail *mail[REEF_MAIL_KINDS];
    struct reef_gpu_use *gpus;
    struct reef_tape *journals; // by process
    uint64_t *traits;           // the same; of other members' processes only from stage 2 on
    bool *is_stuck;             // by location
    bool can_count; // from stage 2 on: no collectives are missing, so equal ordinals mean the same one
    struct reef_pairing_totals totals;
};

// Fill in the first three fields before.
void reef_pairing_start(struct reef_pairing *pairing, unsigned threads);

// Whether stage 1 could find anything.
bool reef_has_work_for_pairing(const struct reef_pairing *pairing);

// All members call this together, after stage 1; without that, the tables stay empty. It adds `stuck`,
// `awaited`, `gpus` and `staging`, this member's messages to `flows`, and the story's holdups. Frees all.
struct reef_pairing_totals reef_pairing_finish(struct reef_pairing *pairing, unsigned threads,
                                               struct reef_names *names, struct reef_flow_tally *flows,
                                               struct reef_report *report);

#endif
