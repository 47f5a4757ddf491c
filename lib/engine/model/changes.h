/* The change set: everything that commands have changed, and that a store must write.
 *
 * Commands add to these lists. The engine's caller gets them from engine_finish_changes, writes
 * them, and calls engine_clear_changes. The lists point into the engine, and some borrow text from
 * the commands, so they must be written while that text lasts. */
#pragma once

#include "lib/engine/model/job_history.h"
#include "lib/engine/model/limits.h"

/* A run that has been settled, or corrected. */
typedef struct {
    Run *run;                     /* NULL if an undo has removed the run */
    const Run *replaced;          /* the revision before, or NULL */
    bool had_postings;            /* a closing posted part of its usage while it ran */
    bool is_undo;                 /* `run` is an earlier revision, which is stored already */
    OptionalAmount recent_number; /* its number among the membership's recent runs, if any */
} Settlement;

/* A settled run now has another number, or belongs to another job. */
typedef struct {
    int64_t from_serial;
    int64_t from_number;
    int64_t to_serial;
    int64_t to_number;
} RunMove;

/* A second id of a job. */
typedef struct {
    int64_t serial;
    const char *id; /* borrowed from the command */
} JobAlias;

typedef struct {
    Lineage lineage; /* owned */
    int64_t amount;
    int64_t time;
    const char *reason; /* borrowed from the command */
    int64_t reverses;   /* the number of the charge that this takes back, or 0 */
    bool is_move;       /* one of a pair that moves usage from a merged project */
} ManualCharge;

typedef enum {
    REFUND_GIVEN,
    REFUND_MOVED, /* it goes to another revision of its run; only its days change */
    REFUND_DELETED,
} RefundChange;

typedef struct {
    Run *run; /* owned */
    int64_t job_serial;
    int64_t amount;
    const char *reason; /* borrowed from the command */
    ARRAY(DayUsage) days;
    int64_t until; /* the refund is for the run's last usage before this time */
    RefundChange change;
} Refund;

/* Usage that now counts against allocations. */
typedef struct {
    Lineage lineage; /* borrowed from a run or a manual charge */
    MonthUsage usage;
    bool is_move; /* as in ManualCharge */
} Posting;

/* From `time` on, a value that was `deficit` below the maximum recovered at another rate. */
typedef struct {
    const Account *account;
    int64_t time;
    int64_t deficit;
    Fraction rate;
} RateChange;

/* Empty when zeroed. Each record is listed once, and an entity comes after those that it refers
 * to. */
typedef struct {
    bool site_settings;
    bool zones;
    ARRAY(Entity *) entities;
    ARRAY(Account *) accounts;
    ARRAY(RateChange) rate_changes; /* of those accounts, in order of time */
    JobList jobs;
    ARRAY(RunMove) run_moves; /* write these before settlements and redescribed_runs */
    ARRAY(Settlement) settlements;
    RunList redescribed_runs;   /* billed as before, but with more known about them */
    ARRAY(Settlement) recounts; /* those of them that turn out to have held other resources */
    JobChanges job_changes;
    ARRAY(JobAlias) aliases;
    ARRAY(int64_t) dropped_jobs; /* their serials */
    ARRAY(ManualCharge) manual_charges;
    ARRAY(Refund) refunds;
    ARRAY(Posting) postings;
    EntryList entries;
    Closings closings;
    LimitsList limits;
    Bookings added_bookings;
    ARRAY(int64_t) removed_bookings;
    JobList retired_jobs;
    RunList runs; /* owns the settled runs that the lists above refer to */
} Changes;

void changes_note_entity(Changes *changes, Entity *entity);
void changes_note_account(Changes *changes, Account *account);
void changes_note_job(Changes *changes, Job *job);

/* Takes over an ended job. changes_clear frees the job, unless it is live again by then. */
void changes_retire_job(Changes *changes, Job *job);

void changes_clear(Changes *changes);
void changes_free(Changes *changes);
