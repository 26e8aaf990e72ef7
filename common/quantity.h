// Sizes, times and rank lists as people type them. Each parser returns NULL, or the reason for a refusal.
#ifndef REEF_QUANTITY_H
#define REEF_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

// 500M, 500MB, 0.5GiB, or plain bytes. K, M, G and T count in thousands; KiB and the like in 1024s.
const char *reef_parse_size(const char *text, uint64_t *bytes);

// 1.5s, 20 ms, 1min30s, 0:01:30. Only 0 may go without a unit.
const char *reef_parse_time(const char *text, uint64_t *nanoseconds);

// 10, 2.5%.
const char *reef_parse_percent(const char *text, double *percent);

// 500, 500Hz, 1k.
const char *reef_parse_rate(const char *text, uint64_t *hertz);

// 0-3,8, or with blanks for commas. Tells whether `rank` is on the list.
const char *reef_parse_ranks(const char *text, uint32_t rank, bool *listed);

// 1, yes, true or on, and their opposites.
const char *reef_parse_switch(const char *text, bool *on);

#endif
