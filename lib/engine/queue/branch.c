#include "lib/engine/queue/branch.h"

static void best_key_add(BestKey *best_key, const BestKey *other)
{
    if (index_key_compare(&other->key, &best_key->key) < 0) {
        best_key->key = other->key;
    }
    best_key->tier = amount_max(best_key->tier, other->tier);
}

void branch_add_job(Branch *branch, const Job *job, const IndexKey *key)
{
    BestKey own = {*key, job->job_class->spec.tier};
    if (branch->job_count++ == 0) {
        branch->best_key = own;
    }
    best_key_add(&branch->best_key, &own);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        branch->largest.of[i] = amount_max(branch->largest.of[i], job->shape.size.of[i]);
    }
    if (!job->position.blocked) {
        branch->ready_count++;
        if (branch->corners != NULL) {
            corners_add(branch->corners, &job->shape);
        }
    }
}

void branch_remove_job(Branch *branch, const Job *job, const IndexKey *key, bool ends_subqueue)
{
    branch->job_count--;
    branch->ready_count -= !job->position.blocked;
    branch->is_best_key_stale |= ends_subqueue || key->serial == branch->best_key.key.serial;
}

const BestKey *branch_best_key(Branch *branch)
{
    if (!branch->is_best_key_stale) {
        return &branch->best_key;
    }
    branch->is_best_key_stale = false;
    branch->best_key = (BestKey){{.major = INT64_MAX}, INT64_MIN};
    for (const Subqueue *subqueue = branch->subqueues; subqueue != NULL;
         subqueue = subqueue->next) {
        best_key_add(&branch->best_key, &(BestKey){job_index_first_key(&subqueue->by_policy),
                                                   subqueue->job_class->spec.tier});
    }
    for (Branch *child = branch->children; child != NULL; child = child->next) {
        best_key_add(&branch->best_key, branch_best_key(child));
    }
    return &branch->best_key;
}

bool branch_may_fit(const Branch *branch, const Fit *fit)
{
    for (const Subqueue *subqueue = branch->subqueues; subqueue != NULL;
         subqueue = subqueue->next) {
        if (!subqueue->blocked && corners_may_fit(job_index_corners(&subqueue->by_policy), fit)) {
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
        for (const Subqueue *subqueue = child->subqueues; subqueue != NULL;
             subqueue = subqueue->next) {
            if (!subqueue->blocked) {
                corners_add_all(branch->corners, job_index_corners(&subqueue->by_policy));
            }
        }
    }
}

bool branch_has_fit(Branch *branch, const Fit *fit)
{
    if (branch->corners != NULL && !corners_may_fit(branch->corners, fit)) {
        return false;
    }
    for (Subqueue *subqueue = branch->subqueues; subqueue != NULL; subqueue = subqueue->next) {
        IndexKey first = INDEX_KEY_FIRST;
        size_t steps = 0;
        if (!subqueue->blocked &&
            job_index_next(&subqueue->by_policy, &first, fit, &steps) != NULL) {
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
