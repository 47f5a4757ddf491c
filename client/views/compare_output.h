/* How a comparison is shown: as tables or CSV on standard output, or as JSON. */
#pragma once

#include <jansson.h>

#include "client/output/table.h"
#include "client/simulator/comparison.h"
#include "client/simulator/history.h"

/* All of it is borrowed. */
typedef struct {
    const Comparison *comparison;
    const Trace *trace;
    const History *history; /* NULL for a file */
} CompareReport;

typedef enum {
    TOPIC_ALL_JOBS,
    TOPIC_SIZE_MEAN_WAIT,
    TOPIC_SIZE_PERCENTILE,
    TOPIC_SHARE,
    TOPIC_PROJECT_MEAN_WAIT,
    TOPIC_PROJECT_SLOWDOWN,
    TOPIC_COUNT,
} CompareTopic;

/* The caller frees the table, and then its columns. */
typedef struct {
    const char *heading;
    Table table;
    Column *columns;
} CompareTable;

/* A table of projects has the largest `project_count`. */
CompareTable compare_table(const Comparison *comparison, CompareTopic topic, size_t project_count);

void compare_print_tables(CompareReport report, bool shows_all_projects);

void compare_print_csv(CompareReport report);

/* The caller owns it. */
json_t *compare_to_json(CompareReport report);
