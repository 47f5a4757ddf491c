/* What the engine has changed since it was last asked: everything that a store must write.
 *
 * Whoever drives the engine reads these lists after each command, then clears them. */
#pragma once

#include "lib/jobs/day_walk.h"
#include "lib/jobs/job.h"

/* A run that has ended, with what its job was then. */
typedef struct {
    Run *run; /* owned */
    const Partition *partition;
    const JobClass *job_class;
    Shape shape;
    bool corrects; /* the run was settled before, as lost */
    int64_t corrected_end_time;
    OptionalAmount recent_number; /* among its membership's recent runs, if it is one */
} Settlement;

typedef struct {
    Lineage lineage; /* owned */
    int64_t amount;
    int64_t time;
    const char *reason; /* borrowed from the command */
    int64_t reverses;   /* the number of the charge that this takes back, or 0 */
} ManualCharge;

typedef struct {
    Run *run; /* owned */
    int64_t job_serial;
    const Partition *partition;
    int64_t amount;
    const char *reason; /* borrowed from the command */
    ARRAY(DayUsage) days;
    int64_t until; /* it is for the last usage before this */
} Refund;

/* Usage that now counts against allocations. */
typedef struct {
    Lineage lineage; /* borrowed from a run or a manual charge */
    MonthUsage usage;
} Posting;

/* Empty when zeroed. Each thing is listed once, an entity after those that it refers to. */
typedef struct {
    bool site_settings;
    ARRAY(Entity *) entities;
    ARRAY(Account *) accounts;
    JobList jobs;
    ARRAY(Settlement) settlements;
    ARRAY(ManualCharge) manual_charges;
    ARRAY(Refund) refunds;
    ARRAY(Posting) postings;
    EntryList entries;
    LimitsList limits;
    Bookings added_bookings; /* their text is borrowed from the command */
    ARRAY(int64_t) removed_bookings;
    JobList retired_jobs;
} Changes;

void changes_note_entity(Changes *changes, Entity *entity);
void changes_note_account(Changes *changes, Account *account);
void changes_note_job(Changes *changes, Job *job);

/* Takes over an ended job, to free it on clearing unless it is live again by then. */
void changes_retire_job(Changes *changes, Job *job);

void changes_clear(Changes *changes);
void changes_free(Changes *changes);
