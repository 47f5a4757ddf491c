/* Events that came without a date while a step forward was in doubt were dated too early. */
#pragma once

#include "daemon/rpc/call.h"

/* Moves such starts and ends of runs, from `since` on, by the step. The engine has made it. */
void undated_runs_move(const Call *call, int64_t since, int64_t seconds);
