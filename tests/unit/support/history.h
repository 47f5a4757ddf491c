/* Stands in for the database: keeps ended jobs, and hands them back with events. */
#pragma once

#include "lib/changes.h"
#include "lib/jobs/events.h"

void history_record(JobList *history, const Changes *changes);

/* A copy of the ended job that the event names, for event_apply to take over, or NULL. */
Job *history_look_up(const JobList *history, const JobEvent *event);

void history_free(JobList *history);
