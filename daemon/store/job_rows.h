/* The rows of live and ended jobs, written and read. */
#pragma once

#include "daemon/store/store.h"

void job_save(Database *database, const Job *job);

/* Admits every live job to an engine that has everything else loaded. */
void jobs_load(Database *database, Engine *engine);

/* The ended job with that submission time or, without one, the id's latest; else NULL. The caller
 * owns it. */
Job *job_recall(Database *database, const Engine *engine, const Cluster *cluster, const char *id,
                OptionalAmount submit_time);

/* Reads a state's name from the next column. */
JobState query_job_state(Query *query);

/* Reads an outcome's name from the next column. */
Outcome query_outcome(Query *query);

/* Fills in the suspensions of a run that has its number. */
void suspensions_load(Database *database, int64_t serial, Run *run);
