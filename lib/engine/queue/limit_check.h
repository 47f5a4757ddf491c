/* Checks jobs against their limits, and says what keeps a job out of plans.
 *
 * Each membership has a list of the limits that apply to it, so a job is never checked against the
 * limits of others. Each item points to a counter of the live jobs in that scope, which live_jobs.h
 * keeps up to date. A plan counts the jobs that it starts separately, in its PlannedTotals. */
#pragma once

#include "lib/engine/model/site.h"

/* Why a pending job does not start now. */
typedef enum {
    REASON_NONE,
    REASON_HELD,
    REASON_NOT_BEFORE,
    REASON_TIME_LIMIT,
    REASON_TOO_LARGE,
    REASON_UNAVAILABLE,
    REASON_RESOURCES,
    REASON_RESERVATION,
    REASON_BACKFILL_OFF,
    REASON_EXHAUSTED,
    REASON_LIMIT,
    REASON_SUSPENDED,
    REASON_PROJECT_NOT_STARTED,
    REASON_PROJECT_ENDED,
    REASON_BOOKING,
    REASON_MANAGER,
} Reason;

typedef struct {
    int64_t of[LIMIT_KINDS_ON_TOTALS];
} LimitTotals;

/* The totals of a scope's live jobs. A scope that counts each user has one counter for each. */
typedef struct LimitCounter {
    LimitTotals used;
    ResourceSet held; /* by its running and suspended jobs */
    size_t number;    /* from 0, among all counters of the site */
    UT_hash_handle hh;
    char user[];
} LimitCounter;

/* Limits that apply to a membership's jobs of their class, with the counter that those jobs count
 * in. */
typedef struct {
    const Limits *limits;
    LimitCounter *counter;
} AppliedLimits;

typedef struct AppliedLimitsList {
    ARRAY(AppliedLimits);
} AppliedLimitsList;

/* Why limits keep a job from starting. */
typedef struct {
    Reason reason; /* REASON_NONE if the limits allow the job */
    const Limits *limits;
    LimitKind kind;       /* this field and the rest are set with REASON_LIMIT */
    int64_t used;         /* by the scope's other jobs, for a limit on a total */
    const char *resource; /* for a limit by name; borrowed from `limits` */
    int64_t most;
    int64_t asked;  /* what the job counts for */
    bool is_placed; /* it counts for that much only because of its nodes or types */
} LimitCheck;

/* What one plan's starts add to a counter. `held` is kept only where there are limits by name. */
typedef struct {
    LimitTotals totals;
    ResourceSet held;
} PlannedCount;

typedef struct {
    const Partition *partition;
    ResourceList types;
} OfferedTypes;

/* By the counter's number. Empty when zeroed. */
typedef struct {
    ARRAY(PlannedCount);
    ARRAY(OfferedTypes) offered; /* a cache for limit_types.h */
} PlannedTotals;

/* Adds a live job to the counter. With a `sign` of -1, it takes the job out. */
void applied_limits_count_job(const AppliedLimits *entry, const Job *job, int64_t sign);

/* Checks what does not depend on other jobs: a suspension, a project's dates, and limits on each
 * job. */
LimitCheck limit_check_job(const Job *job, int64_t now);

/* The next time at which a project's dates change the result of limit_check_job, or TIME_NEVER. */
int64_t limit_check_next_date(const Job *job, int64_t now);

/* Checks whether starting the job would exceed a limit on a total. `planned` may be NULL. Without a
 * placement, the job counts for what it asks. With one, it counts for what it would hold, also
 * against the limits on each job. */
LimitCheck limit_check_start(const Job *job, const Placement *placement,
                             const PlannedTotals *planned);

/* Checks the limits on exactly that name, for a job that would hold `amount` of it. */
LimitCheck limit_check_named(const Job *job, const PlannedTotals *planned, const char *name,
                             int64_t amount);

/* Lowers `bound` to the largest job of the membership and class that limit_check_start would
 * allow. */
void limit_check_lower_to_totals(const ShareNode *membership, const JobClass *job_class,
                                 const PlannedTotals *planned, Resources *bound);

/* Lowers `bound` to what the limits on each job allow a job of this membership and class. */
void limit_check_lower_to_job_size(const Job *job, Resources *bound);

void planned_totals_begin(PlannedTotals *planned, const Site *site);
void planned_totals_add_start(PlannedTotals *planned, const Job *job, const Placement *placement);
void planned_totals_free(PlannedTotals *planned);

/* Fails if one more job of the class would exceed a limit on submitted jobs. `project` may be NULL.
 * For a job that changes its class, limits that already count it under `old_class` are not checked.
 * `old_class` is NULL for a new job. */
bool limit_check_submission(const Site *site, const ShareNode *project, const char *user,
                            const JobClass *job_class, const JobClass *old_class, Error *error);

/* Lists again the limits that apply to each membership at or beneath `node`. Their jobs must have
 * been taken out with live_jobs_remove_beneath. */
void limits_apply_to_tree(Site *site, ShareNode *node);

/* Applies newly created limits to the memberships and the live jobs that they cover. */
void limits_apply_new(Site *site, Limits *limits);

void limits_free_counters(Limits *limits);

/* The longest time limit that the job's class, partition and limits allow, or 0 if they allow
 * any. */
int64_t job_longest_limit(const Job *job);

/* The time limit that a pending job would start with. */
int64_t job_effective_limit(const Job *job);

/* What keeps a pending job out of plans whatever else runs, or REASON_NONE. */
Reason job_blocking_reason(const Job *job, int64_t now);
