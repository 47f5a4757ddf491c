/* How a comparison is shown: as tables, JSON or CSV, on standard output. */
#pragma once

#include "client/compare/comparison.h"
#include "client/compare/history.h"

/* All of it is borrowed. */
typedef struct {
    const Comparison *comparison;
    const Trace *trace;
    const History *history; /* NULL for a file */
} CompareReport;

void compare_print_tables(CompareReport report, bool shows_all_projects);
void compare_print_json(CompareReport report);
void compare_print_csv(CompareReport report);
