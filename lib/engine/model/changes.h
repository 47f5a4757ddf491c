/* What the engine has changed since it was last asked: everything that a store must write.
 *
 * Whoever drives the engine reads these lists after each command, then clears them. */
#pragma once

#include "lib/engine/model/job_history.h"
#include "lib/engine/model/limits.h"

/* A run that has been settled, or corrected. */
typedef struct {
    Run *run;                     /* NULL if an undo leaves nothing of it */
    const Run *replaced;          /* the revision before, or NULL */
    bool had_postings;            /* closings posted parts of it while it ran */
    bool is_undo;                 /* `run` is an earlier revision, which is stored already */
    OptionalAmount recent_number; /* among its membership's recent runs, if it is one */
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
    bool is_move;       /* one of a pair that moves usage to the project that a merge has left */
} ManualCharge;

typedef enum {
    REFUND_GIVEN,
    REFUND_MOVED, /* to another revision of its run, so that only its days change */
    REFUND_DELETED,
} RefundChange;

typedef struct {
    Run *run; /* owned */
    int64_t job_serial;
    int64_t amount;
    const char *reason; /* borrowed from the command */
    ARRAY(DayUsage) days;
    int64_t until; /* it is for the last usage before this */
    RefundChange change;
} Refund;

/* Usage that now counts against allocations. */
typedef struct {
    Lineage lineage; /* borrowed from a run or a manual charge */
    MonthUsage usage;
    bool is_move; /* as in ManualCharge */
} Posting;

/* Empty when zeroed. Each thing is listed once, an entity after those that it refers to. */
typedef struct {
    bool site_settings;
    ARRAY(Entity *) entities;
    ARRAY(Account *) accounts;
    JobList jobs;
    ARRAY(RunMove) run_moves; /* to be written before the next two */
    ARRAY(Settlement) settlements;
    RunList redescribed_runs; /* billed as before, but with more known about them */
    JobChanges job_changes;
    ARRAY(JobAlias) aliases;
    ARRAY(int64_t) dropped_jobs; /* their serials */
    ARRAY(ManualCharge) manual_charges;
    ARRAY(Refund) refunds;
    ARRAY(Posting) postings;
    EntryList entries;
    Closings closings;
    LimitsList limits;
    Bookings added_bookings; /* their text is borrowed from the command */
    ARRAY(int64_t) removed_bookings;
    JobList retired_jobs;
    RunList runs; /* owns the settled runs that the lists above refer to */
} Changes;

void changes_note_entity(Changes *changes, Entity *entity);
void changes_note_account(Changes *changes, Account *account);
void changes_note_job(Changes *changes, Job *job);

/* Takes over an ended job, to free it on clearing unless it is live again by then. */
void changes_retire_job(Changes *changes, Job *job);

void changes_clear(Changes *changes);
void changes_free(Changes *changes);
