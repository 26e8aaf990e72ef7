// A report's tables as the page takes them, with as many rows as there is room for.
#ifndef REEF_HTML_TABLES_H
#define REEF_HTML_TABLES_H

#include "analyzer/table.h"

// A member for each table. With every step of `thrift` a table gets half the bytes.
void reef_write_tables(GString *json, const struct reef_report *report, unsigned thrift);

#endif
