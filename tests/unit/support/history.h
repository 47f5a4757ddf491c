/* Stands in for the database: keeps ended jobs and their runs, and hands them back with events. */
#pragma once

#include "lib/engine/commands/events.h"
#include "lib/engine/model/changes.h"

/* Each job is a copy, whose `run` is its last settled one. Earlier runs are not kept. */
void history_record(JobList *history, RequirementsTable *requirements, const Changes *changes);

/* Copies of the jobs with the event's id, for event_apply to take over. */
JobHistory history_look_up(const JobList *history, RequirementsTable *requirements,
                           const JobEvent *event);

void history_free(JobList *history);
