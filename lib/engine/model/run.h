/* A run: one stretch of a job from a start to its end or requeue, with its suspensions. */
#pragma once

#include "lib/engine/model/allocation.h"

struct Job;
struct JobClass;

/* By how much two clocks, or two programs that note one event, may differ. */
#define CLOCK_SKEW_MAX INT64_C(5)

/* Why a run that has been entered before is skipped. */
#define PAST_RUN_IS_KNOWN "known already"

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

const char *outcome_name(Outcome outcome);

/* What was assumed about a run, so that a later report may correct it. These are bits, and their
 * numbers are stored. */
typedef enum {
    ASSUMED_START = 1,    /* the event had no time, so its arrival was taken */
    ASSUMED_END = 2,      /* likewise */
    ASSUMED_NUMBER = 4,   /* it was imported, and no event has named it */
    ASSUMED_ZONE = 8,     /* its times were imported as local ones */
    ASSUMED_SIZE = 16,    /* its size and partition are its job's */
    ASSUMED_CLASS = 32,   /* its class is its job's, or the default */
    ASSUMED_RATE = 64,    /* no billing rate was stated for the run itself */
    ASSUMED_FACTOR = 128, /* nor a usage factor */
    ASSUMED_ID = 256,     /* only its raw id is known, so it may be an array task */
    ASSUMED_RAW_ID = 512, /* it is an array task or a component, and its raw id is not known */
    ASSUMED_WHOLE = 1024, /* its end was imported, and the file may have cut the run off there */
    ASSUMED_DATE = 2048,  /* the daemon's clock was wrong, so its times may be days off */
    ASSUMED_FIRST =
        4096, /* its start was imported, and the file may have left out what came before */
    ASSUMED_COUNT = 8192,  /* its start gave no number, so earlier runs may be missing */
    ASSUMED_LATER = 16384, /* its end or a suspension gave none, and may be that of a later run */
} Assumption;

typedef struct Run {
    struct Job *job;
    int64_t number;
    int64_t start_time;
    Width width;
    Lineage lineage;
    /* In order; until TIME_NEVER if open. One of no length is a resumption whose suspension has not
     * been reported yet. Only what lies between the start and the end counts. */
    ARRAY(Span) suspensions;
    size_t saved_suspensions; /* how many of the first are stored as they stand */
    MonthUsages posted;       /* see ledger/posting.h */
    int64_t accrual_origin;
    unsigned assumed; /* bits of Assumption */
    StatedBilling stated;
    bool is_backfilled; /* by the resource manager's word; not kept once it has ended */

    /* These are set when it is settled. A correction is a copy with the next revision. */
    Outcome outcome; /* OUTCOME_NONE until then */
    int64_t end_time;
    int64_t revision;
    Partition *partition;
    struct JobClass *job_class;
    Shape shape;
    bool is_refunded;
    int64_t refund; /* if so, its amount, of the last usage before refund_until */
    int64_t refund_until;

    /* These come from imports. */
    int64_t import_id; /* that wrote this revision, or 0 */
    OptionalAmount submit_time;
    OptionalAmount utc_offset; /* with which its local times were read */
    Span summed;               /* within it, only the sum of the suspensions is known; or empty */

    struct Run *prev; /* in the partition's releases */
    struct Run *next;
} Run;

typedef ARRAY(Run *) RunList;

/* The caller frees it. */
Run *run_copy(const Run *run);
void run_free(Run *run);

/* Whether the two are one run of one job, at any revisions. */
static inline bool run_is_revision_of(const Run *a, const Run *b)
{
    return a->job == b->job && a->number == b->number;
}

static inline bool run_assumes(const Run *run, Assumption what)
{
    return (run->assumed & what) != 0;
}

static inline void run_set_assumed(Run *run, Assumption what, bool is_assumed)
{
    run->assumed = is_assumed ? run->assumed | what : run->assumed & ~(unsigned)what;
}

/* Whether it is known to have run up to its end_time. A lost run's end is only presumed, unless an
 * import saw it still running then. */
static inline bool run_has_stated_end(const Run *run)
{
    if (run->outcome == OUTCOME_NONE || run_assumes(run, ASSUMED_END)) {
        return false;
    }
    return run->outcome != OUTCOME_LOST || run_assumes(run, ASSUMED_WHOLE);
}

/* The part of the run between suspension `index - 1` and suspension `index`, cut off at `time`.
 * There is one more of these than suspensions, and they may be empty. */
Span run_active_span(const Run *run, size_t index, int64_t time);

/* Seconds run up to `time`; 0 before the start. */
int64_t run_seconds(const Run *run, int64_t time);
int64_t run_usage(const Run *run, int64_t time);
int64_t run_usage_within(const Run *run, Span span);

/* All the usage of a run that has ended. */
static inline int64_t run_total_usage(const Run *run)
{
    return run_usage(run, run->end_time);
}

/* When a run that is not suspended will have lasted `time_limit`. */
int64_t run_time_of_limit(const Run *run, int64_t time_limit);

bool run_is_suspended(const Run *run);

/* Records a suspension or a resumption, and returns false for one that is known. Dated ones may
 * come in any order. Another comes after all that are known, at `time` or later. */
bool run_pause(Run *run, bool suspends, int64_t time, bool is_dated);

/* Records those suspensions and resumptions of `other` that came after the run's start. */
void run_copy_pauses(Run *run, const Run *other);

int64_t run_suspended_within(const Run *run, Span window);

/* Records that it was suspended for that many seconds of `window`, without knowing when. If what is
 * known adds up to another sum, one suspension at the window's end replaces that. */
void run_sum_suspensions(Run *run, Span window, int64_t seconds);

/* Extends the run over `part`, which is a piece of it that was settled by itself. */
void run_absorb(Run *run, const Run *part);

/* Moves all of its times. */
void run_shift(Run *run, int64_t seconds);

/* Whether two settled runs are billed to the same accounts, for the same times, at one width. */
bool run_is_billed_alike(const Run *run, const Run *other);

/* The same, except that `other` may end later. */
bool run_only_grows(const Run *run, const Run *other);

/* The most that can be given back for the run's time within `window`. */
int64_t refund_limit(const Run *run, Span window);

/* Whether the refund of `run` can stay as it is with `corrected` in the run's place. */
bool refund_fits(const Run *run, const Run *corrected);

typedef struct {
    Day day;
    int64_t usage;
} DayUsage;

/* Begin with the first three fields. */
typedef struct {
    const Calendar *calendar;
    const Run *run;
    Span window;
    size_t span_index;
    int64_t seconds_before; /* run in the earlier spans */
} DayWalk;

/* The next piece, in order of time. A day comes once for each stretch between suspensions. */
bool day_walk_next(DayWalk *walk, DayUsage *piece);
