/* Keeps each live job where its fields say that it belongs: in its partition's queue and the
 * timers while pending, in the partition's releases once started, and in the job counts.
 *
 * To change a live job, withdraw it, edit it and place it again. */
#pragma once

#include "lib/jobs/job.h"

void placement_place(struct Engine *engine, Job *job);
void placement_withdraw(struct Engine *engine, Job *job);

/* Moves a pending job whose timer has come, or whose partition, class or settings have changed. */
void placement_review_job(struct Engine *engine, Job *job);
void placement_review(struct Engine *engine, const Partition *partition);
void placement_review_all(struct Engine *engine);

/* The same for those beneath one node, at a cost that does not grow with the rest of the queue. */
void placement_review_beneath(struct Engine *engine, const Node *node);

/* Likewise for those that do not fit `room`, and their memberships' others. */
void placement_review_larger(struct Engine *engine, const Partition *partition,
                             const Resources *room);

/* Withdraws every live job beneath `node`. placement_restore places them and frees the list. */
JobList placement_withdraw_beneath(struct Engine *engine, const Node *node);
void placement_restore(struct Engine *engine, JobList *jobs);
