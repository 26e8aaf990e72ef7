// Stage 3 of the pairing.
#ifndef REEF_READING_BACK_H
#define REEF_READING_BACK_H

#include "analyzer/pairing/pairing.h"

// All members call this together. It adds the table `staging`.
void reef_read_journals_back(struct reef_pairing *pairing, unsigned threads, struct reef_flow_tally *flows,
                             struct reef_report *report);

#endif
