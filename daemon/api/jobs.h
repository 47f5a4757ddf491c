/* Converts jobs and their events between the API and the engine. A new field of a job is added
 * here, and nowhere else in the daemon outside the store.
 *
 * The results borrow the text of their sources. Messages are allocated from the arena. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "daemon/identity/visibility.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/commands/past_run.h"
#include "lib/engine/plan/plan.h"
#include "proto/codec/arena.h"

/* job_event_of fills in all of a zeroed event but its cluster, is_from_user and its placement. Once
 * it has a cluster, job_event_read_placement adds the last. Call job_event_free even if one of them
 * fails. */
bool job_event_of(Arena *arena, const Fairshare__V1__JobEvent *message, JobEvent *event,
                  Error *error);
bool job_event_read_placement(const Fairshare__V1__JobEvent *message, JobEvent *event,
                              Error *error);
void job_event_free(JobEvent *event);

/* Each of these two is NULL if there is nothing to say. */
Fairshare__V1__Constraints *constraints_to_message(Arena *arena, const Requirements *requirements);
Fairshare__V1__ManagerWait *manager_wait_to_message(Arena *arena, const ManagerWait *wait);

/* One run of the request, as a run of the named cluster. */
PastRun past_run_of(Arena *arena, const Fairshare__V1__ImportHistoryRequest *request,
                    const char *cluster, const Fairshare__V1__PastRun *message);

/* Many reservations of a large machine could come to gigabytes. So one plan or listing names the
 * nodes of its reservations only until it has named this many. Starts always have theirs. */
enum {
    RESERVED_NODES_MAX = 2000000
};

#define RESERVED_NODES_WARNING                                                                     \
    "the reservations take over 2,000,000 nodes in all, so the later ones are given without "      \
    "their nodes; explain a job to see its own"

/* Adds a reservation's nodes to `*count`, and takes its placement away if that passes the limit. */
void decision_limit_placement(Decision *decision, size_t *count);

/* A pending job, with the planner's decision about it. */
Fairshare__V1__QueuedJob *decision_to_message(Arena *arena, const Decision *decision,
                                              const Visibility *visibility);

/* The same, and faster with many nodes. Its `placement` cannot be read, but is there when packed.
 */
Fairshare__V1__QueuedJob *decision_to_message_for_packing(Arena *arena, const Decision *decision,
                                                          const Visibility *visibility);

/* Whether the job is blocked by limits that the caller may not see. */
bool decision_has_hidden_cause(const Decision *decision, const Visibility *visibility);

/* A running or suspended job. */
Fairshare__V1__StartedJob *started_job_to_message(Arena *arena, const Job *job, int64_t now);
