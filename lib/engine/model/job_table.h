/* A hash table of a cluster's live jobs by id, which also lists them in the order of adding.
 *
 * The table grows one bucket at a time (linear hashing), so no event waits for a million jobs to
 * move. It takes half the memory of uthash. */
#pragma once

#include "lib/common/memory.h"

struct Job;

/* Empty when zeroed. It owns the jobs that are in it. */
typedef struct {
    struct Job *first; /* the others follow by `next` */
    size_t count;
    ARRAY(struct Job *) buckets;
    size_t span; /* the least power of two that is no less than the number of buckets */
} JobTable;

/* No job in the table may have the same id. */
void job_table_add(JobTable *table, struct Job *job);
void job_table_remove(JobTable *table, struct Job *job);

struct Job *job_table_find(const JobTable *table, const char *id);

void job_table_free(JobTable *table);
