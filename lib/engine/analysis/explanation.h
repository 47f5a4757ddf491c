/* Explains why a pending job waits, what puts other jobs ahead of it, and what would start it now.
 * The answer comes from the real planner, so it cannot disagree with a plan.
 *
 * Call engine_refresh, then explanation_of, and finally explanation_free. To explain a job before
 * it is submitted, create it with trial_submit. Results point into the engine.
 *
 * Advice is found by trials: the job is changed, planned and changed back. Later plans are the
 * same, but the change set grows. So use an engine whose changes will not be stored. */
#pragma once

#include "lib/engine/commands/engine.h"
#include "lib/engine/commands/events.h"
#include "lib/engine/plan/shortage.h"

/* A node of the share tree, with the figures that a policy compares it by. */
typedef struct {
    const ShareNode *node;
    ShareState share;
    Usage siblings_usage; /* its own included */
    bool is_padding;      /* a placeholder below the membership, to make two paths equally long */
} ComparedNode;

/* The numbers are those of fairshare.v1.OrderKey. */
typedef enum {
    KEY_NONE,
    KEY_EXPEDITED,
    KEY_LENGTH,
    KEY_ALLOCATION,
    KEY_TIER,
    KEY_MAX_WAIT,
    KEY_VALUE,
    KEY_SHARE,
    KEY_NET_LOST_VALUE,
    KEY_PRIORITY,
    KEY_SUBMISSION,
    KEY_NO_SHARES,
    KEY_PARTITION_TIER,
    KEY_PARTITION_TURN,
    KEY_COUNT,
} OrderKey;

/* The jobs that are ahead of the explained job for one reason. The fields from `rival` on are only
 * for KEY_VALUE and KEY_SHARE: `rival` is their project or user, which outranks the job's `own`.
 * The figures date from when the plan reached the first of those jobs. */
typedef struct {
    OrderKey key;
    int64_t job_count;
    ComparedNode rival;
    ComparedNode own;
    bool counts_starts; /* the plan has charged one of the two nodes */
    int64_t margin;     /* the least charge to the rival that ends its lead, or 0 if none does */
    int64_t turn_time;  /* when recovery ends the lead, or TIME_NEVER if not by the horizon */
    int64_t horizon;    /* the earlier rates_horizon of the two nodes, cut by rates_outlook */
} Lead;

/* One for each key or rival. Sorted by key, and then by number of jobs, largest first. */
typedef ARRAY(Lead) Leads;

/* The jobs of another partition that come first for one reason, and that start or are reserved on
 * nodes or pooled resources which the explained job could use. */
typedef struct {
    const Partition *partition;
    OrderKey key;
    int64_t job_count;
} PartitionLead;

typedef ARRAY(PartitionLead) PartitionLeads;

typedef struct {
    JobEdit edit; /* without a value, a duration or named resources */
    /* Or NULL. All GPUs that the edit gives are of this type, such as "gpu:a100". */
    const char *gpu_type;
    bool releases;
} Remedy;

/* The remedy's whole edit, which borrows `gpus`. */
JobEdit remedy_edit(const Remedy *remedy, NamedAmount *gpus);

/* A remedy that has been tried, and is enough by itself to start the job. */
typedef struct {
    Remedy remedy; /* owns the text of its features, and borrows the engine's names */
    int64_t charge;
    bool shrinks; /* the time limit fits a backfill gap, which gets shorter as time passes */
} Advice;

typedef ARRAY(Advice) AdviceList;

typedef struct {
    Decision decision; /* an Explanation owns the placement */
    int64_t position;  /* in the queue, from 1; or 0 for a job of another partition */
} PlannedJob;

typedef struct {
    PlannedJob planned;
    int64_t blocked_ahead;
    Resources free;       /* when the plan reaches the job; only the resources that are counted */
    PlannedJob obstacle;  /* with REASON_RESERVATION and REASON_BACKFILL_OFF; else no job */
    int64_t overdue_time; /* when the job will have waited for order.max_wait, or TIME_NEVER */
    Leads leads;          /* none for a blocked job; blocked jobs ahead are left out */
    PartitionLeads partition_leads; /* as `leads`; in the order in which the plan met them */
    /* With REASON_RESOURCES, unless a pool lacks a common resource. Otherwise it has no request. */
    Shortage shortage;
    NodeList
        unavailable_nodes; /* with the same, and REASON_UNAVAILABLE: those it could use if up */
    AdviceList advice;     /* none for a job that starts now */
} Explanation;

Explanation explanation_of(Engine *engine, Planner *planner, Job *job);
void explanation_free(Explanation *explanation);

/* Submits a job that no resource manager knows of, under an unused id, and refreshes the engine.
 * Returns NULL if the job is refused. */
Job *trial_submit(Engine *engine, JobEvent submission, Error *error);

typedef struct {
    ComparedNode compared;
    size_t position; /* from 1; tied nodes share one */
    size_t sibling_count;
} Rank;

/* The rank that the node would have among its siblings after a further charge. */
Rank rank_after_charge(const Engine *engine, const Domain *domain, const Policy *policy,
                       const ShareNode *node, int64_t charge);
