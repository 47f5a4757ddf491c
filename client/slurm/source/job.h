/* What Slurm says of a job's present or past run, be it the controller or accounting. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/common/memory.h"
#include "proto/codec/arena.h"

typedef enum {
    PHASE_PENDING,
    PHASE_RUNNING,
    PHASE_SUSPENDED,
    PHASE_FINISHED,
    PHASE_CANCELLED,
    PHASE_REQUEUED, /* only in accounting: the run has ended, and another follows */
} Phase;

typedef struct {
    int64_t cores;
    int64_t gpus;
    int64_t memory_mib;
    int64_t nodes;
} Size;

enum {
    BILLING_UNKNOWN = -1,
};

typedef struct {
    const char *id;  /* as sacct shows it: 123, 10_3 or 21+0 */
    uint32_t number; /* of Slurm's record, which the pending tasks of an array share */
    uint32_t array;  /* the number of the array that it is a task of, or 0 */
    const char *account;
    const char *user;
    const char *partition; /* the first, of a pending job that names several */
    const char *qos;       /* empty without accounting */
    Size size;
    int64_t billing;    /* the TRES of that name, or BILLING_UNKNOWN */
    int64_t time_limit; /* 0 for none */
    Phase phase;

    int64_t submit_time; /* Slurm renews it at a requeue */
    int64_t start_time;  /* 0 if this run has not started; a resize begins a new run */
    int64_t end_time;
    int64_t change_time; /* of the latest suspension or resumption, or any time after that */
    int64_t paused;      /* seconds spent suspended before change_time */

    /* Only the controller tells these. */
    const char *partitions; /* all that it names, joined by commas */
    int restarts;
    bool is_resized;
    int64_t first_start_time; /* before any resize; `paused` counts from here */
    bool shares_record;
    uint32_t throttle; /* how many tasks of its array may run at once, or 0 for all */
    bool is_throttled; /* that many tasks wait before it */
    bool is_backfilled;
    bool is_held;
    bool is_held_by_admin;
    bool is_dependent; /* it waits for other jobs */
    int64_t not_before;
    int64_t priority;
    int64_t site_factor;
} SlurmJob;

/* Empty when zeroed. The arena owns the jobs' texts. */
typedef struct {
    ARRAY(SlurmJob) jobs;
    Arena arena;
} SlurmJobs;

static inline bool phase_is_live(Phase phase)
{
    return phase <= PHASE_SUSPENDED;
}

/* The list gets its own copies of the job's texts. */
static inline void slurm_jobs_add_copy(SlurmJobs *list, const SlurmJob *job)
{
    SlurmJob copy = *job;
    const char **texts[] = {&copy.id,        &copy.account, &copy.user,
                            &copy.partition, &copy.qos,     &copy.partitions};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = *texts[i] != NULL ? arena_copy_text(&list->arena, *texts[i]) : NULL;
    }
    ARRAY_PUSH(list->jobs, copy);
}

static inline void slurm_jobs_free(SlurmJobs *list)
{
    ARRAY_FREE(list->jobs);
    arena_free(&list->arena);
}
