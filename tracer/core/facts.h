// Facts about the set-up, gathered into one definition. A fact is written again only if its value changes.
#ifndef REEF_TRACER_FACTS_H
#define REEF_TRACER_FACTS_H

#include "archive/format.h"

// Takes "NAME=VALUE", and cuts a long one. Call under the lock.
void reef_fact_add(enum reef_fact_kind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Writes what was added, if there is news. Call under the lock.
void reef_facts_write(void);

// Adds and writes one fact. Takes the lock itself.
void reef_fact_record(enum reef_fact_kind kind, const char *name, const char *value);

#endif
