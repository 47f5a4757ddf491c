/* A run: one stretch of a job from a start to its end or requeue, with its suspensions.
 *
 * A run is open while its job is running or suspended. When it ends it is settled: its usage is
 * counted, and it is never edited again. A correction is a copy with the next revision. */
#pragma once

#include "lib/engine/model/allocation.h"

struct Job;
struct JobClass;

/* By how much two clocks, or two programs that note one event, may differ. */
#define CLOCK_SKEW_MAX INT64_C(5)

/* The reason for which an import skips a run that has been entered before. */
#define PAST_RUN_IS_KNOWN "known already"

typedef enum {
    OUTCOME_NONE,
    OUTCOME_FINISHED,
    OUTCOME_CANCELLED,
    OUTCOME_REQUEUED,
    OUTCOME_LOST,
    OUTCOME_MERGED, /* the run turned out to be part of another; no event gives this */
} Outcome;

/* Whether no run of the job follows. */
static inline bool outcome_is_final(Outcome outcome)
{
    return outcome == OUTCOME_FINISHED || outcome == OUTCOME_CANCELLED;
}

const char *outcome_name(Outcome outcome);

/* What was assumed about a run, so that a later report may correct just that. These are bits, and
 * the database stores their numbers. */
typedef enum {
    ASSUMED_START = 1, /* the start event had no time, so the time of its arrival was taken */
    ASSUMED_END = 2,   /* the same for the end event */
    ASSUMED_NUMBER_BY_IMPORT = 4, /* it was imported, and no event has named it */
    ASSUMED_ZONE = 8,             /* its times were imported as local ones */
    ASSUMED_SIZE = 16,            /* its size and partition were taken from its job */
    ASSUMED_CLASS = 32,           /* its class was taken from its job, or is the default */
    ASSUMED_RATE = 64,            /* no billing rate was stated for the run itself */
    ASSUMED_FACTOR = 128,         /* no usage factor was stated for the run itself */
    ASSUMED_ID = 256,             /* only its raw id is known, so it may be an array task */
    ASSUMED_RAW_ID = 512, /* it is an array task or a component, and its raw id is not known */

    ASSUMED_UNCUT_END = 1024,   /* its end is from a file, which may have cut the run off there */
    ASSUMED_DATE = 2048,        /* the daemon's clock was wrong, so its times may be days off */
    ASSUMED_UNCUT_START = 4096, /* its start is from a file, which may lack the first part */

    ASSUMED_NO_EARLIER_RUN = 8192, /* its start gave no run number, so that is a guess */
    ASSUMED_NO_LATER_RUN = 16384,  /* its end or a suspension gave no run number */
    ASSUMED_NO_OTHER_RUN = ASSUMED_NO_EARLIER_RUN | ASSUMED_NO_LATER_RUN,

    ASSUMED_NODES = 32768,         /* no report has named its nodes */
    ASSUMED_RESOURCES = 65536,     /* its size is from a file that gave no named resources */
    ASSUMED_PLACED_LATER = 131072, /* a change placed it, so a start has older nodes and amounts */
} Assumption;

typedef struct Run {
    struct Job *job;
    int64_t number;
    int64_t start_time;
    Width width;
    Lineage lineage;
    Placement *placement; /* owned, or NULL */
    /* In order of time. An open suspension lasts until TIME_NEVER. One of no length stands for a
     * resumption whose suspension has not been reported yet. Only the part between the run's start
     * and end counts. */
    ARRAY(Span) suspensions;
    size_t saved_suspensions; /* how many of the first suspensions are stored and unchanged */
    MonthUsages posted;       /* its usage that has been posted; see ledger/ledger.h */
    int64_t accrual_origin;   /* the time from which the ledger accrues its usage */
    unsigned assumed;         /* bits of Assumption */
    StatedBilling stated;
    bool is_backfilled; /* as the resource manager reported; not kept after the end */

    /* These fields are set when the run is settled. */
    Outcome outcome; /* OUTCOME_NONE while the run is open */
    int64_t end_time;
    int64_t revision;
    Partition *partition;
    struct JobClass *job_class;
    Shape shape;
    ResourceList resources; /* the named totals that it asked; owned */
    bool exclusive;
    bool is_uncounted; /* it was settled by a version that did not add up resource-seconds */
    bool is_refunded;
    int64_t refund; /* the amount refunded, which is for the last usage before refund_until */
    int64_t refund_until;

    /* These fields come from imports. */
    int64_t import_id; /* the import that wrote this revision, or 0 */
    OptionalAmount submit_time;
    OptionalAmount utc_offset; /* the offset with which its local times were read */
    Span summed; /* a span in which only the total of the suspensions is known; or empty */

    struct Run *prev; /* this field and the next link Partition.runs */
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

static inline bool run_is_open(const Run *run)
{
    return run->outcome == OUTCOME_NONE;
}

/* Whether any of those bits is set. */
static inline bool run_assumes(const Run *run, Assumption what)
{
    return (run->assumed & what) != 0;
}

/* Whether the run comes from an import, and no event has named it since. */
static inline bool run_is_only_imported(const Run *run)
{
    return (run->assumed & ASSUMED_NUMBER_BY_IMPORT) != 0;
}

static inline void run_set_assumed(Run *run, Assumption what, bool is_assumed)
{
    run->assumed = is_assumed ? run->assumed | what : run->assumed & ~(unsigned)what;
}

/* For a report that states `what`: clears the assumption, and returns whether the run had it. */
static inline bool run_confirm(Run *run, Assumption what)
{
    bool was_assumed = run_assumes(run, what);
    run_set_assumed(run, what, false);
    return was_assumed;
}

/* Whether the run is known to have lasted until its end_time. A lost run's end is only presumed,
 * unless an import saw it still running then. */
static inline bool run_has_stated_end(const Run *run)
{
    if (run_is_open(run) || run_assumes(run, ASSUMED_END)) {
        return false;
    }
    return run->outcome != OUTCOME_LOST || run_assumes(run, ASSUMED_UNCUT_END);
}

/* The part of the run between suspension `index - 1` and suspension `index`, cut off at `time`. A
 * run has one more active span than it has suspensions. A span may be empty. */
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

/* Records a suspension or a resumption. Returns false if it was known already. Dated ones may come
 * in any order. An undated one is put after all that are known, at `time` or later. */
bool run_pause(Run *run, bool suspends, int64_t time, bool is_dated);

/* Records those suspensions and resumptions of `other` that came after the run's start. */
void run_copy_pauses(Run *run, const Run *other);

int64_t run_suspended_within(const Run *run, Span window);

/* Records that the run was suspended for `seconds` of `window`, at unknown times. If the known
 * suspensions in the window have another total, one suspension at the window's end replaces
 * them. */
void run_sum_suspensions(Run *run, Span window, int64_t seconds);

/* Extends the run over `part`, a piece of the same run that was settled separately. */
void run_absorb(Run *run, const Run *part);

/* Moves all of the run's times. */
void run_shift(Run *run, int64_t seconds);

/* What a run holds, with the common resources under their names: by its placement, or without one
 * what it asked. A settled run has all three arguments in itself. The caller frees the result. */
ResourceList held_resources_list(const Placement *placement, const Resources *size,
                                 const ResourceList *asked);

/* That list for a settled run, or an empty one if the run is not counted. */
ResourceList run_held(const Run *run);

/* Whether two settled runs are billed to the same accounts, for the same times, at one width. */
bool run_is_billed_alike(const Run *run, const Run *other);

/* As run_is_billed_alike, but `other` may end later. */
bool run_only_grows(const Run *run, const Run *other);

/* The most that can be given back for the run's time within `window`. */
int64_t refund_limit(const Run *run, Span window);

/* Whether the refund of `run` can stay as it is if `corrected` replaces the run. */
bool refund_fits(const Run *run, const Run *corrected);

typedef struct {
    Day day;
    int64_t usage;
} DayUsage;

/* Splits the usage of a run among the days on which it ran. Set the first three fields, zero the
 * rest, and call day_walk_next until it returns false. */
typedef struct {
    const Calendar *calendar;
    const Run *run;
    Span window;
    size_t span_index;
    int64_t seconds_before; /* the seconds run in the earlier active spans */
    int64_t piece_seconds;  /* the length of the latest piece */
} DayWalk;

/* The next piece, in order of time. A day comes once for each stretch between suspensions. */
bool day_walk_next(DayWalk *walk, DayUsage *piece);
