/* A run that ended before the engine heard of it: its record, and where it belongs. run_import.h
 * enters it. */
#pragma once

#include "lib/engine/commands/engine.h"

/* import.proto describes the fields. The text is borrowed, and never NULL. */
typedef struct {
    const char *cluster;
    const char *id; /* the raw one if has_only_raw_id */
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
    bool has_only_cores;
    Outcome outcome;
    const char *billing_rate;
    const char *usage_factor;
    OptionalAmount utc_offset;
    Resources new_capacity; /* of its partition, if that has to be added */
} PastRun;

/* Where a run belongs. What is NULL is yet to be added; the rest may have been removed. */
typedef struct {
    Cluster *cluster;
    Partition *partition;
    JobClass *job_class; /* never NULL */
    ShareNode *project;
    ShareNode *membership;
    StatedBilling stated; /* the run's, parsed */
} RunLocation;

/* The name to give as the cluster of runs whose records name `source`: that, or empty for the only
 * cluster. NULL on failure. */
const char *past_run_choose_cluster(const Engine *engine, const char *source, Error *error);

/* Checks the run and finds its place. Entering other runs that have passed cannot make it fail. */
bool past_run_locate(const Engine *engine, const PastRun *run, RunLocation *location, Error *error);

/* Whether it may be an array task or a component of which only one id is given. */
bool past_run_lacks_an_id(const PastRun *run);

/* Whether its times cannot be true, as from a clock that said 1970 at its start. */
bool past_run_is_absurd(const PastRun *run);

/* The name that its partition gets if that has to be added. */
const char *past_run_partition_name(const PastRun *run);

/* Adds what `place` lacks. */
void past_run_complete_location(Engine *engine, const PastRun *run, RunLocation *location);
