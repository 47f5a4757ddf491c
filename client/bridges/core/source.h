/* The interface between the bridge core and a resource manager such as Slurm.
 *
 * A source reads its resource manager and fills the plain records below. It never talks to
 * fairshared: the core compares the records with what the daemon has, and sends the difference.
 *
 * A manager has two parts. Its controller lists the live jobs, and those that have just ended. Its
 * accounting, which is optional, keeps every run that has ended, and the accounts.
 *
 * Every list here is empty when zeroed, and its arena owns all that it points to. */
#pragma once

#include <stdint.h>

#include "lib/common/amount.h"
#include "lib/common/error.h"
#include "lib/common/memory.h"
#include "proto/codec/arena.h"

/* The file of unbilled runs stores these numbers. */
typedef enum {
    PHASE_PENDING,
    PHASE_RUNNING,
    PHASE_SUSPENDED,
    PHASE_FINISHED,
    PHASE_CANCELLED,
    PHASE_REQUEUED, /* only in accounting: the run has ended, and another follows */
} Phase;

static inline bool phase_is_live(Phase phase)
{
    return phase <= PHASE_SUSPENDED;
}

typedef struct {
    int64_t cores;
    int64_t gpus;
    int64_t memory_mib;
    int64_t nodes;
} Size;

enum {
    BILLING_UNKNOWN = -1,
};

/* What the manager says about one run of a job, or about a pending job. A source may make this the
 * first member of a larger struct, to keep more about each job. */
typedef struct {
    const char *id;  /* as users know it, such as 123, 10_3 or 21+0 */
    uint32_t number; /* of the manager's record, by which accounting finds the job; 0 if none */
    const char *account;
    const char *user;
    const char *partition; /* the first, if a pending job names several */
    const char *qos;       /* may be empty */
    Size size;
    int64_t billing;    /* the manager's billing rate, or BILLING_UNKNOWN */
    int64_t time_limit; /* 0 for none */
    Phase phase;

    int64_t submit_time; /* a requeue may renew it */
    int64_t start_time;  /* 0 if this run has not started; a resize begins a new run */
    int64_t end_time;
    int64_t change_time;       /* of the latest suspension or resumption, or any time after that */
    int64_t suspended_seconds; /* before change_time */

    /* Only the controller gives the fields below. */
    const char *partitions; /* all that the job names, joined by commas */
    int restarts;
    bool is_resized;
    int64_t first_start_time; /* before any resize; suspended_seconds counts from here */
    bool shares_record;       /* with other jobs, as the pending tasks of an array do */
    bool is_backfilled;
    bool is_blocked; /* pending, and held back by anything but the bridge's own hold */
    int64_t not_before;
} ManagerJob;

typedef struct {
    ARRAY(ManagerJob *) jobs;
    Arena arena;
} JobList;

void job_list_add_copy(JobList *list, const ManagerJob *job);

/* Sorts by id, with numbers in their natural order. */
void job_list_sort(JobList *list);

/* Searches a sorted list. NULL if no job has that id. */
const ManagerJob *job_list_find(const JobList *list, const char *id);

void job_list_free(JobList *list);

/* The manager's partitions may share nodes, and fairshared's may not. So partitions that share a
 * node form one pool, and each pool is one partition in fairshared. */
typedef struct {
    const char *name; /* the names of its partitions, sorted and joined by "+" */
    Size capacity;    /* memory is 0 unless the manager allocates it; nodes is always 0 */
    Size available;
    bool has_several_tiers;
} NodePool;

typedef struct {
    const char *name;
    size_t pool; /* an index in Layout.pools */
    int tier;
} ManagerPartition;

/* The cluster's name and partitions, and how long the manager remembers jobs. */
typedef struct {
    const char *cluster;
    bool has_accounting;
    int64_t job_retention; /* seconds for which the controller lists an ended job; 0 is forever */
    ARRAY(ManagerPartition) partitions;
    ARRAY(NodePool) pools;
    Arena arena;
} Layout;

/* The first of a pending job's partitions whose pool has enough available resources, or else the
 * job's first partition. The text belongs to the layout or to the job. */
const char *layout_choose_partition(const Layout *layout, const ManagerJob *job);

void layout_free(Layout *layout);

/* A quality of service. Each pair of partition and QOS is a class in fairshared. */
typedef struct {
    const char *name;
    Fraction usage_factor;
} Qos;

typedef struct {
    ARRAY(Qos) all;
    Arena arena;
} QosList;

/* NULL if there is none, as for a QOS that has been deleted. */
const Qos *qos_list_find(const QosList *list, const char *name);

void qos_list_free(QosList *list);

/* An account, or a user's membership of one. */
typedef struct {
    const char *account;
    const char *parent; /* of an account; empty at the top of the tree */
    const char *user;   /* empty for an account */
    int64_t shares;     /* -1 if it has none of its own */
    uint32_t position;  /* in a walk of the tree, for the source to sort by */
} Association;

typedef struct {
    ARRAY(Association) associations; /* parents first; without the root and its own users */
    Arena arena;
} Accounts;

/* Selects the runs that ended between two times. */
typedef struct {
    int64_t from;
    int64_t until;
    const uint32_t *numbers; /* as in ManagerJob; with none, all jobs are selected */
    size_t number_count;
} RunFilter;

typedef struct {
    const char *manager_name; /* for messages, such as "Slurm" */
    void *context;            /* passed to each function */

    /* The source's latest readings, which are empty at first. Each read function below replaces one
     * of them, and never leaves it half filled. */
    const Layout *layout;
    const JobList *jobs; /* all that the controller has, sorted by job_list_sort */
    const QosList *qos;
    const Accounts *accounts;

    /* Also fails if the manager would hide some jobs from the bridge. */
    bool (*read_layout)(void *context, Error *error);

    /* Called at every poll. Unless `is_forced`, it may skip the work if no job has changed. */
    bool (*read_jobs)(void *context, bool is_forced, Error *error);

    /* Gives the usage factor that a QOS had at a time. Returns false if that is unknown. */
    bool (*usage_factor_at)(void *context, const char *qos, int64_t time, Fraction *factor);

    /* The functions below are called only if the layout has accounting. */
    bool (*read_qos)(void *context, Error *error);
    bool (*read_accounts)(void *context, Error *error);

    /* Whether the controller has passed all its records on to accounting. */
    bool (*is_accounting_current)(void *context);

    /* Fills the empty list with the selected runs, in the order of their ends. A job that was
     * cancelled while it waited counts as a run. The caller frees the list, also on failure. */
    bool (*read_ended_runs)(void *context, RunFilter filter, JobList *runs, Error *error);
} Source;
