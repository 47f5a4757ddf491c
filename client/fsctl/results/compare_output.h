/* Shows a finished comparison as tables, CSV, JSON or an HTML report. */
#pragma once

#include <jansson.h>

#include "client/simulator/comparison.h"
#include "client/simulator/history.h"
#include "client/simulator/replay_files.h"

/* Everything is borrowed. */
typedef struct {
    const Comparison *comparison;
    const ReplayInput *input;
    const History *history; /* NULL if the workload is a trace file */
} CompareOutput;

void compare_print_tables(CompareOutput output, bool shows_all_projects);

void compare_print_csv(CompareOutput output);

/* The caller owns the result. */
json_t *compare_to_json(CompareOutput output);

bool compare_write_html(CompareOutput output, const char *path, Error *error);
