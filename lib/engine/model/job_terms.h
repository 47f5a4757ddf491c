/* A job's priorities and states, and how its runs end. */
#pragma once

#include <stdbool.h>

enum {
    PRIORITY_DEFAULT = 127,
    PRIORITY_MAX = 255,
};

/* The numbers are those of fairshare.v1.JobState. */
typedef enum {
    JOB_PENDING = 1,
    JOB_RUNNING,
    JOB_SUSPENDED,
    JOB_FINISHED,
    JOB_CANCELLED,
    JOB_LOST,
    JOB_REQUEUED, /* ended as far as is known, and open to later word as a lost job is */
} JobState;

/* The numbers are those of fairshare.v1.Outcome. */
typedef enum {
    OUTCOME_NONE,
    OUTCOME_FINISHED,
    OUTCOME_CANCELLED,
    OUTCOME_REQUEUED,
    OUTCOME_LOST,
    OUTCOME_MERGED, /* it was part of another run. Only the database has this. */
} Outcome;

/* Whether no run of the job follows. */
static inline bool outcome_is_final(Outcome outcome)
{
    return outcome == OUTCOME_FINISHED || outcome == OUTCOME_CANCELLED;
}

/* The words for states and outcomes in messages and in the database. */
const char *job_state_name(JobState state);
const char *outcome_name(Outcome outcome);
