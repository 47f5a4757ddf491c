/* The baseline for planning: the default settings, by scanning the whole queue for each decision.
 */
#pragma once

#include "client/simulator/scheduler.h"

Scheduler *scheduler_plain_scan(ReplaySite site, Error *error);
