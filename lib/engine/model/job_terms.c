#include "lib/engine/model/job_terms.h"

const char *job_state_name(JobState state)
{
    static const char *const names[] = {
        [JOB_PENDING] = "pending",   [JOB_RUNNING] = "running",     [JOB_SUSPENDED] = "suspended",
        [JOB_FINISHED] = "finished", [JOB_CANCELLED] = "cancelled", [JOB_LOST] = "lost",
        [JOB_REQUEUED] = "requeued",
    };
    return names[state];
}

const char *outcome_name(Outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_NONE] = "",
        [OUTCOME_FINISHED] = "finished",
        [OUTCOME_CANCELLED] = "cancelled",
        [OUTCOME_REQUEUED] = "requeued",
        [OUTCOME_LOST] = "lost",
        [OUTCOME_MERGED] = "merged",
    };
    return names[outcome];
}
