/* A node of the share tree with pending jobs in one partition, and what is known of all those jobs
 * together. By that a plan leaves most branches unopened. */
#pragma once

#include "lib/engine/queue/job_index.h"

typedef struct Subqueue {
    const ShareNode *membership;
    const JobClass *job_class;
    bool blocked;
    JobIndex by_policy;
    JobIndex by_length;
    struct Subqueue *next;
} Subqueue;

/* The least key and the highest tier among some jobs. No one job need have both. */
typedef struct {
    IndexKey key;
    int64_t tier;
} BestKey;

typedef struct Branch {
    const ShareNode *node;
    size_t job_count;
    size_t ready_count; /* of those, the ones that are not blocked */
    size_t child_count;
    Resources largest; /* no job beneath it has asked for more */
    BestKey best_key;
    bool is_best_key_stale;
    Corners *corners;    /* of a project's ready jobs, and perhaps some that have left; owned */
    Subqueue *subqueues; /* of a membership */
    struct Branch *parent;
    struct Branch *children;
    struct Branch *prev;
    struct Branch *next;
} Branch;

/* Counts a job that has been put in a lane beneath the branch. */
void branch_add_job(Branch *branch, const Job *job, const IndexKey *key);

/* The reverse. `ends_subqueue` says that the job was its lane's last. */
void branch_remove_job(Branch *branch, const Job *job, const IndexKey *key, bool ends_subqueue);

/* Works it out anew if it is stale, so this is not const. */
const BestKey *branch_best_key(Branch *branch);

/* False if the corners rule out every ready job beneath the branch. */
bool branch_may_fit(const Branch *branch, const Fit *fit);

/* Call when they misled: takes a project's corners anew from its children's. */
void branch_mend_corners(Branch *branch);

/* Whether a ready job beneath the branch does fit. Mends the corners that mislead it. */
bool branch_has_fit(Branch *branch, const Fit *fit);
