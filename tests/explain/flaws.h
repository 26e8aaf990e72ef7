// Programs with one flaw each, named after the rule of advice that it should draw, and their repairs.
#ifndef TESTS_FLAWS_H
#define TESTS_FLAWS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct flaw {
    const char *rule; // NULL ends the list
    void (*play)(bool repaired);
};

// Each program defines these.
extern const struct flaw flaws[];

extern int own_rank;
extern int rank_count;

// Between these two lies the time that the program prints.
void start_timing(void);
void stop_timing(void);

// With the other of two ranks.
void swap_with_partner(const void *sent, void *received, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
