/* Reports the jobs that the controller has. */
#pragma once

#include "client/slurm/report/reporter.h"

/* Reports the snapshot, and the jobs that have gone from it. Those that wait for accounting are put
 * in `recalls` instead. It clears `is_in_step` if only a sync can find the end of a run. */
bool present_report(Reporter *reporter, Error *error);
