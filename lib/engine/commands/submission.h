/* The submit event: a new job, or a repeat of one that is known. */
#pragma once

#include "lib/engine/commands/events.h"

/* `*job` is the known job that the event names, or NULL, and becomes the job that it is about. */
bool submission_apply(Engine *engine, JobHistory *history, const JobEvent *event, Job **job,
                      EventResult *result, Error *error);
