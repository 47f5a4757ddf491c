#include "lib/engine/plan/appraisals.h"

/* A candidate, with what it is sorted by. */
typedef struct {
    int64_t tier;
    IndexKey key;
    Candidate *candidate;
} Place;

typedef ARRAY(Place) Places;

static int compare_places(const void *left, const void *right)
{
    const Place *a = left;
    const Place *b = right;
    return a->tier != b->tier ? amount_compare(a->tier, b->tier)
                              : index_key_compare(&a->key, &b->key);
}

/* In order of arrival, so that the sums round alike after a restart. */
static void appraise(const Policy *policy, Candidate *candidates, size_t count, int64_t now)
{
    Places ready = {0};
    for (size_t i = 0; i < count; i++) {
        const Job *job = candidates[i].job;
        candidates[i].is_appraised = !job->position.blocked && !job_is_booked_out(job, now) &&
                                     limit_check_start(job, NULL).reason == REASON_NONE;
        if (candidates[i].is_appraised) {
            ARRAY_PUSH(ready, ((Place){candidates[i].key.serial, .candidate = &candidates[i]}));
        }
    }
    if (ready.count == 0) {
        return;
    }
    ARRAY_SORT(ready, compare_places);
    const Job **jobs = memory_new(ready.count, sizeof(*jobs));
    Appraisal *appraisals = memory_new(ready.count, sizeof(*appraisals));
    for (size_t i = 0; i < ready.count; i++) {
        jobs[i] = ready.items[i].candidate->job;
    }
    policy->appraise(jobs, ready.count, now, appraisals);
    for (size_t i = 0; i < ready.count; i++) {
        ready.items[i].candidate->appraisal = appraisals[i];
    }
    free(appraisals);
    free(jobs);
    ARRAY_FREE(ready);
}

static int64_t net_standing(const Candidate *candidate)
{
    return standing_of_number(appraisal_net(candidate->appraisal));
}

static void rank_partition(const Policy *policy, Candidate *candidates, size_t count, int64_t now)
{
    appraise(policy, candidates, count, now);
    for (size_t i = 0; i < count; i++) {
        Candidate *candidate = &candidates[i];
        if (job_goes_by_submission(candidate->job)) {
            candidate->key.major = candidate->job->expedited ? INT64_MIN : INT64_MIN + 1;
        } else {
            candidate->key.major = candidate->is_appraised ? net_standing(candidate) : INT64_MAX;
        }
    }
}

static void rank_membership(const Policy *policy, Candidate *candidates, size_t count, int64_t now)
{
    appraise(policy, candidates, count, now);
    Places by_submission = {0};
    Places by_value = {0};
    for (size_t i = 0; i < count; i++) {
        const Job *job = candidates[i].job;
        if (candidates[i].is_appraised && !job_goes_by_submission(job)) {
            Place place = {job->job_class->spec.tier, candidates[i].key, &candidates[i]};
            ARRAY_PUSH(by_submission, place);
            place.key.major = net_standing(&candidates[i]);
            ARRAY_PUSH(by_value, place);
        }
    }
    ARRAY_SORT(by_submission, compare_places);
    ARRAY_SORT(by_value, compare_places);
    for (size_t i = 0; i < by_value.count; i++) {
        by_value.items[i].candidate->key = by_submission.items[i].key;
    }
    ARRAY_FREE(by_submission);
    ARRAY_FREE(by_value);
}

void appraisals_rank(const Settings *settings, Candidate *candidates, size_t count, int64_t now)
{
    if (settings->policy->appraise != NULL) {
        rank_partition(settings->policy, candidates, count, now);
        return;
    }
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || candidates[end].job->membership != candidates[first].job->membership) {
            rank_membership(settings->within_user, candidates + first, end - first, now);
            first = end;
        }
    }
}
