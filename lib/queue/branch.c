#include "lib/queue/branch.h"

#include "lib/jobs/job.h"

static void front_add(Front *front, const Front *other)
{
    if (index_key_compare(&other->key, &front->key) < 0) {
        front->key = other->key;
    }
    front->tier = amount_max(front->tier, other->tier);
}

void branch_add_job(Branch *branch, const Job *job, const IndexKey *key)
{
    Front own = {*key, job->job_class->spec.tier};
    if (branch->job_count++ == 0) {
        branch->front = own;
    }
    front_add(&branch->front, &own);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        branch->largest.of[i] = amount_max(branch->largest.of[i], job->shape.size.of[i]);
    }
    if (!job->seat.blocked) {
        branch->ready_count++;
        if (branch->corners != NULL) {
            corners_add(branch->corners, &job->shape);
        }
    }
}

void branch_remove_job(Branch *branch, const Job *job, const IndexKey *key, bool ends_lane)
{
    branch->job_count--;
    branch->ready_count -= !job->seat.blocked;
    branch->is_front_stale |= ends_lane || key->serial == branch->front.key.serial;
}

const Front *branch_front(Branch *branch)
{
    if (!branch->is_front_stale) {
        return &branch->front;
    }
    branch->is_front_stale = false;
    branch->front = (Front){{.major = INT64_MAX}, INT64_MIN};
    for (const Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        front_add(&branch->front,
                  &(Front){job_index_first_key(&lane->by_policy), lane->job_class->spec.tier});
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        front_add(&branch->front, branch_front(child));
    }
    return &branch->front;
}

bool branch_may_fit(const Branch *branch, const Fit *fit)
{
    for (const Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        if (!lane->blocked && corners_may_fit(job_index_corners(&lane->by_policy), fit)) {
            return true;
        }
    }
    return branch->corners != NULL && corners_may_fit(branch->corners, fit);
}

void branch_mend_corners(Branch *branch)
{
    if (branch->corners == NULL) {
        return;
    }
    branch->corners->count = 0;
    for (const Branch *child = branch->children; child != NULL; child = child->next) {
        if (child->corners != NULL) {
            corners_add_all(branch->corners, child->corners);
        }
        for (const Lane *lane = child->lanes; lane != NULL; lane = lane->next) {
            if (!lane->blocked) {
                corners_add_all(branch->corners, job_index_corners(&lane->by_policy));
            }
        }
    }
}

bool branch_has_fit(Branch *branch, const Fit *fit)
{
    if (branch->corners != NULL && !corners_may_fit(branch->corners, fit)) {
        return false;
    }
    for (Lane *lane = branch->lanes; lane != NULL; lane = lane->next) {
        IndexKey first = INDEX_KEY_FIRST;
        size_t steps = 0;
        if (!lane->blocked && job_index_next(&lane->by_policy, &first, fit, &steps) != NULL) {
            return true;
        }
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        if (branch_has_fit(child, fit)) {
            return true;
        }
    }
    branch_mend_corners(branch);
    return false;
}
