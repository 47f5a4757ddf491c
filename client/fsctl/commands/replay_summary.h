/* How a replay shows its waits, its utilisation and each project's part. */
#pragma once

#include <jansson.h>

#include "client/replay/summary.h"

json_t *replay_summary_to_json(const Trace *trace, const Summary *summary);
void replay_summary_print(const Trace *trace, const Summary *summary);
