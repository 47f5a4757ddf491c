#include "lib/engine/model/job_table.h"

#include <utlist.h>

#include "lib/engine/model/job.h"

static uint32_t hash_of(const char *id)
{
    uint32_t hash = 0;
    HASH_VALUE(id, strlen(id), hash);
    return hash;
}

/* The jobs of a bucket that has not been added yet are in the bucket half a span before it. */
static Job **bucket_of(const JobTable *table, uint32_t hash)
{
    size_t position = hash & (table->span - 1);
    if (position >= table->buckets.count) {
        position -= table->span / 2;
    }
    return &table->buckets.items[position];
}

static void put_in_bucket(JobTable *table, Job *job)
{
    Job **bucket = bucket_of(table, job->id_hash);
    job->next_in_bucket = *bucket;
    *bucket = job;
}

static void add_bucket(JobTable *table)
{
    size_t position = table->buckets.count;
    ARRAY_PUSH(table->buckets, NULL);
    if (position == table->span) {
        table->span = position > 0 ? 2 * position : 1;
    }
    Job **divided = &table->buckets.items[position - table->span / 2];
    Job *job = *divided;
    *divided = NULL;
    while (job != NULL) {
        Job *next = job->next_in_bucket;
        put_in_bucket(table, job);
        job = next;
    }
}

void job_table_add(JobTable *table, Job *job)
{
    if (table->count++ == table->buckets.count) {
        add_bucket(table);
    }
    job->id_hash = hash_of(job->id);
    put_in_bucket(table, job);
    DL_APPEND(table->first, job);
}

void job_table_remove(JobTable *table, Job *job)
{
    Job **link = bucket_of(table, job->id_hash);
    while (*link != job) {
        link = &(*link)->next_in_bucket;
    }
    *link = job->next_in_bucket;
    DL_DELETE(table->first, job);
    table->count--;
}

Job *job_table_find(const JobTable *table, const char *id)
{
    uint32_t hash = hash_of(id);
    Job *job = table->count > 0 ? *bucket_of(table, hash) : NULL;
    while (job != NULL && (job->id_hash != hash || strcmp(job->id, id) != 0)) {
        job = job->next_in_bucket;
    }
    return job;
}

void job_table_free(JobTable *table)
{
    while (table->first != NULL) {
        Job *job = table->first;
        table->first = job->next;
        job_free(job);
    }
    ARRAY_FREE(table->buckets);
    *table = (JobTable){0};
}
