/* How a replay shows its waits, its utilisation and each project's part. */
#pragma once

#include <jansson.h>

#include "client/output/table.h"
#include "client/simulator/summary.h"

#define REPLAY_JSON_FLAGS (JSON_INDENT(2) | JSON_REAL_PRECISION(12))

/* The caller owns what these three return. The last has all that the others have. */
json_t *replay_figures_to_json(const Figures *figures);
json_t *replay_overall_to_json(const Summary *summary);
json_t *replay_summary_to_json(const Trace *trace, const Summary *summary);

/* Its cores, such as "1" or "5-16". */
ShortText replay_size_name(const SizeBand *band);

Table replay_projects_table(const Summary *summary);
void replay_summary_print(const Trace *trace, const Summary *summary);
