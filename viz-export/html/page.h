// The report for the browser: one file of under 10 MB that holds the page and its data.
#ifndef REEF_HTML_PAGE_H
#define REEF_HTML_PAGE_H

#include "analyzer/analyze.h"

#include <stdio.h>

struct reef_page;

// For one run, or for two that are compared.
struct reef_page *reef_page_new(unsigned runs);
void reef_page_free(struct reef_page *page);
typedef struct reef_page reef_page;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reef_page, reef_page_free)

// Does what reef_analyze does, and adds the run to the page, which may be NULL. The page takes the
// marks, and outlives the trace and the report.
struct reef_report *reef_page_analyze(struct reef_page *page, const struct reef_trace *trace,
                                      const struct reef_question *question);

// `comparison` is NULL for a single run.
void reef_print_page(FILE *out, const struct reef_page *page, const struct reef_report *comparison);

#endif
