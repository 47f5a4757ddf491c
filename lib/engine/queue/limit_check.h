/* Holds jobs against the limits that cover them. */
#pragma once

#include "lib/engine/model/site.h"

/* Why a pending job does not start now. The numbers are those of fairshare.v1.Reason. */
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
} Reason;

typedef struct {
    int64_t of[LIMIT_TOTAL_COUNT];
} LimitTotals;

/* What a scope's jobs come to, or those of one of its users. */
typedef struct LimitCounter {
    LimitTotals used;
    size_t number; /* from 0, among all of the engine's */
    UT_hash_handle hh;
    char user[];
} LimitCounter;

/* Limits that cover a membership, for jobs of their class, and where its jobs are counted. */
typedef struct {
    const Limits *limits;
    LimitCounter *counter;
} AppliedLimits;

typedef struct AppliedLimitsList {
    ARRAY(AppliedLimits);
} AppliedLimitsList;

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
void applied_limits_count_job(const AppliedLimits *cover, const Job *job, int64_t sign);

/* What a job asks for, in the unit of that kind of limit. */
int64_t limit_check_asked(const Job *job, LimitKind kind);

/* What holds whatever else runs: a suspension, a project's dates, or a limit on each job. */
LimitCheck limit_check_job(const Job *job, int64_t now);

/* The next time at which a project's dates change that answer, or TIME_NEVER. */
int64_t limit_check_next_date(const Job *job, int64_t now);

/* A limit on a total that starting the job would exceed. `planned` may be NULL. */
LimitCheck limit_check_start(const Job *job, const PlannedTotals *planned);

/* Lowers `room` to the largest job of the membership and class that limit_check_start would pass.
 */
void limit_check_lower_to_totals(const ShareNode *membership, const JobClass *job_class,
                                 const PlannedTotals *planned, Resources *bound);

/* Lowers `room` to what the limits on each job allow one of this membership and class. */
void limit_check_lower_to_job_size(const Job *job, Resources *bound);

void planned_totals_begin(PlannedTotals *planned, const Site *site);
void planned_totals_add_start(PlannedTotals *planned, const Job *job);

/* Refuses one more job of the class, under limits on submitted jobs. `project` may be NULL. Limits
 * that already count a job of `old_class` pass; that is NULL for a new job. */
bool limit_check_submission(const Site *site, const ShareNode *project, const char *user,
                            const JobClass *job_class, const JobClass *old_class, Error *error);

/* Works out the covers of the memberships at and beneath a node, whose jobs must not be placed. */
void limits_apply_to_tree(Site *site, ShareNode *node);

/* Applies limits that have just been created to the memberships and the live jobs that they cover.
 */
void limits_apply_new(Site *site, Limits *limits);

void limits_free_counters(Limits *limits);

/* The longest time limit that its class, partition and limits allow, or 0 if they allow any. */
int64_t job_longest_limit(const Job *job);

/* The time limit that a pending job would start with. */
int64_t job_effective_limit(const Job *job);

/* What keeps a pending job out of plans whatever else runs, or REASON_NONE. */
Reason job_blocking_reason(const Job *job, int64_t now);
