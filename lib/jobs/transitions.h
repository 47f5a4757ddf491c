/* What an event means for a known job in each state. */
#pragma once

#include "lib/jobs/events.h"

/* Sets `*changed` unless the event was a repeat or came too late to matter. */
bool transition_apply(struct Engine *engine, const JobEvent *event, Job *job, bool *changed,
                      Error *error);
