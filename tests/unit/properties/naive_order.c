#include "tests/unit/properties/naive_order.h"

#include <check.h>

#include <math.h>

#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/policy.h"
#include "lib/engine/ledger/ledger.h"

static void read_children(NaiveOrder *order, int64_t parent, const ShareNodeList *children)
{
    const Domain *domain = order->domain;
    Instant instant = decay_instant(domain->settings.half_life, engine_now(order->engine));
    for (size_t i = 0; i < children->count; i++) {
        const ShareNode *child = children->items[i];
        const Account *account = share_node_account(child, domain);
        NaiveNode *node = &order->nodes[child->entity.id];
        node->value = domain->settings.recovery_maximum -
                      value_deficit(&account->fairshare->value, engine_now(order->engine));
        node->goes_last = amount_or(account->spec.shares, 1) == 0 && !account->spec.has_rate &&
                          !account->funding->has_award;
        node->target = (long double)account->fairshare->share.numerator /
                       account->fairshare->share.denominator;
        node->usage = decayed_usage_of(account, instant);
        order->nodes[parent].children_usage += node->usage;
        read_children(order, child->entity.id, &child->children);
    }
}

NaiveOrder naive_order_begin(const Engine *engine, const Partition *partition)
{
    NaiveOrder order = {engine, partition->domain, .policy = partition->settings.policy};
    order.nodes = memory_new(engine_site(engine)->share_nodes.all.count + 1, sizeof(NaiveNode));
    read_children(&order, 0, &engine_site(engine)->top_projects);
    return order;
}

void naive_order_free(NaiveOrder *order)
{
    ARRAY_FREE(order->queue);
    free(order->nodes);
}

/* For durations that are histograms with whole weights. */
static int64_t length_of(const NaiveJob *candidate)
{
    const Job *job = candidate->job;
    const Partition *partition = job->partition;
    Bin guessed[LEARNED_BINS_MAX] = {{candidate->limit, 1}};
    const Bin *bins = guessed;
    size_t count = 1;
    if (job->duration != NULL) {
        bins = job->duration->bins;
        count = job->duration->bin_count;
    } else if (partition->settings.learns_durations) {
        const RecentRuns *runs =
            &share_node_account(job->membership, partition->domain)->recent_runs;
        count += recent_runs_guess(runs, &job->shape, guessed) > 1;
    }
    int64_t sum = 0;
    int64_t weight = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t left = amount_min(bins[i].seconds, candidate->limit) - job->work_done;
        sum += (int64_t)bins[i].weight * amount_max(left, 0);
        weight += (int64_t)bins[i].weight;
    }
    int64_t seconds = (sum + weight - 1) / amount_max(weight, 1);
    if (partition->settings.backfill_order == BACKFILL_SMALLEST) {
        Width width = job_width_by_factor(job, FRACTION_ONE);
        return width_usage(width, seconds);
    }
    return seconds;
}

/* Sets the net values of one membership's jobs in the partition, or of all if `membership` is NULL.
 */
static void appraise(NaiveOrder *order, const Partition *partition, const ShareNode *membership)
{
    NaiveQueue *queue = &order->queue;
    const Job **jobs = memory_new(queue->count + 1, sizeof(*jobs));
    size_t *positions = memory_new(queue->count + 1, sizeof(*positions));
    Appraisal *appraisals = memory_new(queue->count + 1, sizeof(*appraisals));
    size_t count = 0;
    for (size_t i = 0; i < queue->count; i++) {
        const Job *job = queue->items[i].job;
        if (!queue->items[i].blocked && job->partition == partition &&
            (membership == NULL || job->membership == membership)) {
            positions[count] = i;
            jobs[count++] = job;
        }
    }
    llv_policy.appraise(jobs, count, engine_now(order->engine), appraisals);
    for (size_t i = 0; i < count; i++) {
        queue->items[positions[i]].net_value = appraisals[i].lost - appraisals[i].gained;
    }
    free(appraisals);
    free(positions);
    free(jobs);
}

static bool is_earlier(SubmissionKey a, SubmissionKey b)
{
    return a.submit_time != b.submit_time ? a.submit_time < b.submit_time : a.serial < b.serial;
}

static bool may_swap(const NaiveJob *a, const NaiveJob *b)
{
    return a->job->membership == b->job->membership && a->job->partition == b->job->partition &&
           a->job->partition->settings.within_user != NULL && !a->blocked && !b->blocked &&
           !a->overdue && !b->overdue && !a->job->expedited && !b->job->expedited &&
           a->job->job_class->spec.tier == b->job->job_class->spec.tier;
}

static SubmissionKey own_submission(const NaiveJob *candidate)
{
    return (SubmissionKey){candidate->job->submit_time, candidate->job->serial};
}

static bool has_lower_net_value(const NaiveJob *a, const NaiveJob *b)
{
    return a->net_value != b->net_value ? a->net_value < b->net_value
                                        : is_earlier(own_submission(a), own_submission(b));
}

/* Two jobs swap submission keys whenever the job with the lower net value has the later key. */
static void swap_submission_keys(NaiveQueue *queue)
{
    for (bool swapped = true; swapped;) {
        swapped = false;
        for (NaiveJob *a = queue->items; a < queue->items + queue->count; a++) {
            for (NaiveJob *b = queue->items; b < a; b++) {
                if (may_swap(a, b) &&
                    has_lower_net_value(a, b) != is_earlier(a->submission, b->submission)) {
                    SubmissionKey submission = a->submission;
                    a->submission = b->submission;
                    b->submission = submission;
                    swapped = true;
                }
            }
        }
    }
}

void naive_prepare(NaiveOrder *order)
{
    NaiveQueue *queue = &order->queue;
    for (size_t i = 0; i < queue->count; i++) {
        NaiveJob *candidate = &queue->items[i];
        candidate->length = candidate->job->expedited ? 0 : length_of(candidate);
        candidate->submission = own_submission(candidate);
        candidate->net_value = INFINITY;
    }
    bool is_llv = order->policy == &llv_policy;
    bool may_swap_any = false;
    for (size_t i = 0; i < queue->count; i++) {
        const Job *job = queue->items[i].job;
        if ((is_llv || job->partition->settings.within_user != NULL) && !queue->items[i].blocked &&
            isinf(queue->items[i].net_value)) {
            appraise(order, job->partition, is_llv ? NULL : job->membership);
            may_swap_any = !is_llv;
        }
    }
    if (may_swap_any) {
        swap_submission_keys(queue);
    }
}

static int64_t parent_at(const NaiveJob *candidate, size_t level)
{
    return level > 0 ? candidate->path[level - 1] : 0;
}

/* The larger goes first. */
static double rank_value_at(const NaiveOrder *order, const NaiveJob *candidate, size_t level,
                            bool among_siblings)
{
    const Policy *policy = order->policy;
    if (level >= candidate->depth) {
        return policy == &recovery_policy ? (double)order->domain->settings.recovery_maximum : 0;
    }
    const NaiveNode *node = &order->nodes[candidate->path[level]];
    if (policy == &recovery_policy) {
        return (double)node->value;
    }
    if (policy == &relative_policy && among_siblings) {
        /* The order of the fairshare factor, without the ties that rounding it would make. */
        return node->target > 0 ? -(double)(node->usage / node->target) : -INFINITY;
    }
    long double total = order->nodes[parent_at(candidate, level)].children_usage;
    double target = (double)node->target;
    double actual = total > 0 ? (double)(node->usage / total) : 0;
    if (target == 0) {
        return -1;
    }
    if (policy == &absolute_policy) {
        return target - actual;
    }
    return (target - actual) / (actual < target ? target : actual);
}

static bool goes_last_at(const NaiveOrder *order, const NaiveJob *candidate, size_t level)
{
    return order->policy == &recovery_policy && level < candidate->depth &&
           order->nodes[candidate->path[level]].goes_last;
}

static int priority_of(const Job *job)
{
    return job->partition->settings.within_user == NULL ? job->priority : PRIORITY_DEFAULT;
}

/* Positive if `a` goes first, and 0 for a tie. */
static int compare_by_policy(const NaiveOrder *order, const NaiveJob *a, const NaiveJob *b)
{
    if (order->policy == &fifo_policy) {
        return 0;
    }
    if (order->policy == &llv_policy) {
        return (a->net_value < b->net_value) - (a->net_value > b->net_value);
    }
    bool is_same_path = a->job->membership == b->job->membership;
    for (size_t level = 0; !is_same_path && (level < a->depth || level < b->depth); level++) {
        if (goes_last_at(order, a, level) != goes_last_at(order, b, level)) {
            return goes_last_at(order, b, level) ? 1 : -1;
        }
        bool are_siblings =
            level < a->depth && level < b->depth && parent_at(a, level) == parent_at(b, level);
        double of_a = rank_value_at(order, a, level, are_siblings);
        double of_b = rank_value_at(order, b, level, are_siblings);
        if (of_a != of_b) {
            return of_a > of_b ? 1 : -1;
        }
    }
    return priority_of(a->job) - priority_of(b->job);
}

/* What comes before any policy. Positive if `a` goes first, and 0 for a tie. */
static int compare_over_policy(const NaiveJob *a, const NaiveJob *b, bool counts_length)
{
    int64_t keys[2][5];
    for (int i = 0; i < 2; i++) {
        const NaiveJob *candidate = i == 0 ? a : b;
        const Job *job = candidate->job;
        keys[i][0] = job->partition->spec.tier;
        keys[i][1] = counts_length && candidate->by_length ? -candidate->length : 0;
        keys[i][2] = job->expedited;
        keys[i][3] = job->expedited || !candidate->exhausted;
        keys[i][4] = job->expedited ? 0 : job->job_class->spec.tier;
    }
    for (size_t i = 0; i < COUNT_OF(keys[0]); i++) {
        if (keys[0][i] != keys[1][i]) {
            return keys[0][i] > keys[1][i] ? 1 : -1;
        }
    }
    return 0;
}

static bool goes_before(const NaiveOrder *order, const NaiveJob *a, const NaiveJob *b)
{
    int over_policy = compare_over_policy(a, b, true);
    if (over_policy != 0) {
        return over_policy > 0;
    }
    if (a->job->expedited) {
        return is_earlier(own_submission(a), own_submission(b));
    }
    if (a->overdue != b->overdue) {
        return a->overdue;
    }
    int by_policy = a->overdue ? 0 : compare_by_policy(order, a, b);
    return by_policy != 0 ? by_policy > 0 : is_earlier(a->submission, b->submission);
}

bool naive_head_goes_before(const NaiveJob *a, const NaiveJob *b)
{
    int over_policy = compare_over_policy(a, b, false);
    return over_policy != 0 ? over_policy > 0 : is_earlier(own_submission(a), own_submission(b));
}

static void keep_if_best(NaiveOrder *order, int64_t id, NaiveJob *candidate)
{
    NaiveJob **best = &order->nodes[id].best;
    if (candidate != NULL && (*best == NULL || goes_before(order, candidate, *best))) {
        *best = candidate;
    }
}

static void find_best_beneath(NaiveOrder *order, int64_t parent, const ShareNodeList *children)
{
    for (size_t i = 0; i < children->count; i++) {
        int64_t id = children->items[i]->entity.id;
        find_best_beneath(order, id, &children->items[i]->children);
        keep_if_best(order, parent, order->nodes[id].best);
        order->nodes[id].best = NULL;
    }
}

/* Siblings are compared first, because usage can separate two whose factors round to the same. */
NaiveJob *naive_best(NaiveOrder *order)
{
    const NaiveQueue *queue = &order->queue;
    for (size_t i = 0; i < queue->count; i++) {
        keep_if_best(order, queue->items[i].job->membership->entity.id, &queue->items[i]);
    }
    order->nodes[0].best = NULL;
    find_best_beneath(order, 0, &engine_site(order->engine)->top_projects);
    return order->nodes[0].best;
}

void naive_charge(NaiveOrder *order, const NaiveJob *candidate, const Placement *placement)
{
    Width width = job_width_on(candidate->job, placement);
    ck_assert_msg(width.millionths <= job_width(candidate->job).millionths,
                  "job %s starts at a width of %s, but counted at %s", candidate->job->id,
                  width_format(width).text, width_format(job_width(candidate->job)).text);
    int64_t charge = width_usage(width, candidate->limit);
    for (size_t level = 0; level < candidate->depth; level++) {
        order->nodes[candidate->path[level]].value -= charge;
        order->nodes[candidate->path[level]].usage += charge;
        order->nodes[parent_at(candidate, level)].children_usage += charge;
    }
}
