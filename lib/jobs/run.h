/* A run: one stretch of a job from a start to its end or requeue, with its suspensions. */
#pragma once

#include "lib/base/memory.h"
#include "lib/site/billing.h"
#include "lib/terms/job_terms.h"
#include "lib/tree/account.h"

struct Job;

typedef struct Run {
    struct Job *job;
    int64_t number;
    int64_t start_time;
    Width width;
    Lineage lineage;
    ARRAY(Span) suspensions; /* in order, and none before the start; until TIME_NEVER if open */
    MonthUsages posted;      /* see ledger/posting.h */
    int64_t accrual_origin;
    bool is_backfilled; /* by the resource manager's word; not kept once it has ended */

    Outcome outcome; /* OUTCOME_NONE until it is settled */
    int64_t end_time;
    bool is_refunded;

    struct Run *prev; /* in the partition's releases */
    struct Run *next;
} Run;

/* The part of the run between suspension `index - 1` and suspension `index`, cut off at `time`.
 * There is one more of these than suspensions, and they may be empty. */
Span run_active_span(const Run *run, size_t index, int64_t time);

/* Seconds run up to `time`; 0 before the start. */
int64_t run_seconds(const Run *run, int64_t time);
int64_t run_usage(const Run *run, int64_t time);
int64_t run_usage_within(const Run *run, Span span);

/* When a run that is not suspended will have lasted `time_limit`. */
int64_t run_time_of_limit(const Run *run, int64_t time_limit);

/* The time of the start, or of the latest suspension or resumption. */
int64_t run_last_change(const Run *run);

bool run_is_suspended(const Run *run);

/* A time before the run's last change is moved up to that. */
void run_suspend(Run *run, int64_t time);
void run_resume(Run *run, int64_t time);

void run_free(Run *run);
