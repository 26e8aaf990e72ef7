#include "tracer/core/facts.h"

#include "tracer/core/loss.h"
#include "tracer/core/process.h"
#include "tracer/core/store.h"

#include <stdarg.h>
#include <stdio.h>

// Past MOST_OF_A_KIND a trace would grow with the environment. Pending facts fit reef_define's own buffer.
enum { LONGEST_FACT = 256, MOST_OF_A_KIND = 128, MOST_PENDING = 64, PENDING_BYTES = 4096 };

static struct written {
    uint32_t epoch;
    struct known {
        unsigned count;
        bool overflows;
        uint32_t names[MOST_OF_A_KIND]; // checksums
        uint32_t facts[MOST_OF_A_KIND];
    } kinds[REEF_FACT_KINDS];
} written;

static struct {
    size_t count;
    size_t used;
    uint64_t kinds[MOST_PENDING];
    const char *facts[MOST_PENDING];
    char bytes[PENDING_BYTES];
} pending;

static bool is_news(enum reef_fact_kind kind, const char *fact)
{
    if (written.epoch != reef_trace_epoch)
        written = (struct written){.epoch = reef_trace_epoch};
    struct known *known = &written.kinds[kind];
    uint32_t name = reef_checksum(fact, strcspn(fact, "="));
    uint32_t whole = reef_checksum(fact, strlen(fact));
    unsigned slot = 0;
    while (slot < known->count && known->names[slot] != name)
        slot++;
    if (slot == MOST_OF_A_KIND && !known->overflows) {
        known->overflows = true;
        reef_note_unseen("setup_cut", "the set-up lacks some settings or libraries: there are too many");
    }
    if (slot == MOST_OF_A_KIND || (slot < known->count && known->facts[slot] == whole))
        return false;
    known->count += slot == known->count;
    known->names[slot] = name;
    known->facts[slot] = whole;
    return true;
}

void reef_fact_add(enum reef_fact_kind kind, const char *format, ...)
{
    if (pending.count == MOST_PENDING || pending.used + LONGEST_FACT > PENDING_BYTES)
        reef_facts_write();
    char *fact = pending.bytes + pending.used;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(fact, LONGEST_FACT, format, arguments) >= LONGEST_FACT)
        memcpy(fact + LONGEST_FACT - sizeof "...", "...", sizeof "...");
    va_end(arguments);
    if (!is_news(kind, fact))
        return;
    pending.kinds[pending.count] = kind;
    pending.facts[pending.count++] = fact;
    pending.used += strlen(fact) + 1;
}

void reef_facts_write(void)
{
    if (pending.count > 0)
        reef_define(REEF_DEFINE_SETUP, pending.kinds, pending.count, pending.facts, pending.count);
    pending.count = pending.used = 0;
}

void reef_fact_record(enum reef_fact_kind kind, const char *name, const char *value)
{
    reef_lock();
    reef_fact_add(kind, "%s=%s", name, value);
    reef_facts_write();
    reef_unlock();
}
