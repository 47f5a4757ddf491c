/* A past run: one record of an imported history, and where in the site it belongs.
 *
 * Call past_run_locate for each record. run_import.h then enters the run. */
#pragma once

#include "lib/engine/commands/engine.h"

/* import.proto describes the fields. The text is borrowed, and never NULL. */
typedef struct {
    const char *cluster;
    const char *id; /* the raw id if has_only_raw_id */
    const char *raw_id;
    bool has_only_raw_id;
    const char *project;
    const char *user;
    const char *partition;
    const char *qos;
    int64_t submit_time;
    int64_t not_before;
    int64_t start_time;
    int64_t end_time;
    int64_t run_time;
    int64_t time_limit;
    Resources size;
    NamedAmount *named; /* as given: neither checked nor folded into `size` */
    size_t named_count;
    const char *nodes; /* a host list, or empty */
    bool has_only_cores;
    Outcome outcome;
    const char *billing_rate;
    const char *usage_factor;
    OptionalAmount utc_offset;
    bool has_new_capacity;  /* if not, the run's size serves */
    Resources new_capacity; /* for the run's partition, if that has to be added */
} PastRun;

/* Where a run belongs. What is NULL has yet to be added; the rest may have been removed. */
typedef struct {
    Cluster *cluster;
    Partition *partition;
    JobClass *job_class; /* never NULL */
    ShareNode *project;
    ShareNode *membership;
    StatedBilling stated;          /* the run's rate and factor, parsed */
    Resources size;                /* the run's, after resource_list_fold */
    const ResourceList *resources; /* from requirements_share_resources */
} RunLocation;

/* The cluster to import into, for records that name the cluster `source`. Returns `source`, or an
 * empty name for the site's only cluster, or NULL on failure. */
const char *past_run_choose_cluster(const Engine *engine, const char *source, Error *error);

/* Checks the run and finds its location. If it succeeds once, it still does after other located
 * runs have been entered. */
bool past_run_locate(const Engine *engine, const PastRun *run, RunLocation *location, Error *error);

/* Spreads the run over its nodes. Returns NULL if it names none, or any that the cluster has never
 * had; it is then billed as node_billing.h says. The caller frees the result. */
Placement *past_run_place(const PastRun *run, const RunLocation *location);

/* Whether the run may be an array task or a component of which only one id is given. */
bool past_run_lacks_an_id(const PastRun *run);

/* Whether the run's times cannot be true, as when the clock said 1970 at its start. */
bool past_run_is_absurd(const PastRun *run);

/* The name that the run's partition gets if it has to be added. */
const char *past_run_partition_name(const PastRun *run);

/* Adds the partition, project and membership that `location` lacks. */
void past_run_complete_location(Engine *engine, const PastRun *run, RunLocation *location);
