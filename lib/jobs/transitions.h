/* Every event but a submission: what it means for a job in each state. */
#pragma once

#include "lib/jobs/events.h"

/* Sets `*changed` unless the event was a repeat or came too late to matter. */
bool transition_apply(struct Engine *engine, const JobEvent *event, Job *job, bool *changed,
                      Error *error);
