/* Holds jobs against the limits that cover them. */
#pragma once

#include "lib/engine/model/job.h"

/* Why limits keep a job from starting. */
typedef struct {
    Reason reason; /* REASON_NONE if they do not */
    const Limits *limits;
    LimitKind kind; /* this and `used`: with REASON_LIMIT */
    int64_t used;   /* by the scope's other jobs, for a limit on a total */
} LimitCheck;

/* What one plan's starts add to each counter, by its number. Empty when zeroed. */
typedef ARRAY(LimitTotals) PlannedTotals;

/* Enters a live job in a counter, or with a `sign` of -1 takes it out. */
void cover_count_job(const AppliedLimits *cover, const Job *job, int64_t sign);

/* What a job asks for, in the unit of that kind of limit. */
int64_t limit_check_asked(const Job *job, LimitKind kind);

/* What holds whatever else runs: a suspension, a project's dates, or a limit on each job. */
LimitCheck limit_check_job(const Job *job, int64_t now);

/* The next time at which a project's dates change that answer, or TIME_NEVER. */
int64_t limit_check_next_date(const Job *job, int64_t now);

/* The least job-time limit that covers it, or 0. A draft without a membership has none. */
int64_t limit_check_longest_time(const Job *job);

/* A limit on a total that starting the job would exceed. `planned` may be NULL. */
LimitCheck limit_check_start(const Job *job, const PlannedTotals *planned);

/* Lowers `room` to the largest job of the membership and class that limit_check_start would pass.
 */
void limit_check_lower_to_totals(const ShareNode *membership, const JobClass *job_class,
                                 const PlannedTotals *planned, Resources *room);

/* Lowers `room` to what the limits on each job allow one of this membership and class. */
void limit_check_lower_to_job_size(const Job *job, Resources *room);

void planned_totals_begin(PlannedTotals *planned, const struct Engine *engine);
void planned_totals_add_start(PlannedTotals *planned, const Job *job);

/* Refuses one more job of the class, under limits on submitted jobs. `project` may be NULL. Limits
 * that already count a job of `old_class` pass; that is NULL for a new job. */
bool limit_check_submission(const struct Engine *engine, const ShareNode *project, const char *user,
                            const JobClass *job_class, const JobClass *old_class, Error *error);
