/* How a replay shows the months that it closed. */
#pragma once

#include <jansson.h>

#include "client/replay/months.h"

json_t *replay_closings_to_json(const Months *months);

/* For each allocation year, a table of its months and one of its projects. */
void replay_closings_print(const Months *months);
