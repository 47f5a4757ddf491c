/* The command ClockStep, which moves the daemon's time forward once a step is believed.
 *
 * An event that came without a date while the step was in doubt got the daemon's time, which was
 * too early. So the command also moves the starts and ends of runs that were dated in that way. */
#pragma once

#include "daemon/rpc/call.h"

/* `clock` is the daemon's Clock. */
bool clock_step_apply(Call *call, void *clock);
