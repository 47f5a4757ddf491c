#include "tests/unit/properties/naive_order.h"

#include <math.h>

#include "lib/engine/fairshare/account.h"
#include "lib/engine/fairshare/policy.h"
#include "lib/engine/ledger/ledger.h"

static void read_children(NaiveOrder *order, int64_t parent, const ShareNodeList *children)
{
    const Domain *domain = order->partition->domain;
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
    NaiveOrder order = {
        partition, engine,
        memory_new(engine_site(engine)->share_nodes.all.count + 1, sizeof(NaiveNode))};
    read_children(&order, 0, &engine_site(engine)->top_projects);
    return order;
}

/* For durations that are histograms with whole weights. */
static int64_t length_of(const Contender *contender)
{
    const Job *job = contender->job;
    const Partition *partition = job->partition;
    Bin guessed[LEARNED_BINS_MAX] = {{contender->limit, 1}};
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
        int64_t left = amount_min(bins[i].seconds, contender->limit) - job->work_done;
        sum += (int64_t)bins[i].weight * amount_max(left, 0);
        weight += (int64_t)bins[i].weight;
    }
    int64_t seconds = (sum + weight - 1) / amount_max(weight, 1);
    if (partition->settings.backfill_order == BACKFILL_SMALLEST) {
        Width width = billing_width(&partition->spec.weights, job_billing_rate(job), FRACTION_ONE,
                                    &job->shape.size);
        return width_usage(width, seconds);
    }
    return seconds;
}

/* Those of one membership, or with NULL all. */
static void appraise(const NaiveOrder *order, Contenders *queue, const ShareNode *membership)
{
    const Job **jobs = memory_new(queue->count + 1, sizeof(*jobs));
    size_t *places = memory_new(queue->count + 1, sizeof(*places));
    Appraisal *appraisals = memory_new(queue->count + 1, sizeof(*appraisals));
    size_t count = 0;
    for (size_t i = 0; i < queue->count; i++) {
        const Job *job = queue->items[i].job;
        if (!queue->items[i].blocked && (membership == NULL || job->membership == membership)) {
            places[count] = i;
            jobs[count++] = job;
        }
    }
    llv_policy.appraise(jobs, count, engine_now(order->engine), appraisals);
    for (size_t i = 0; i < count; i++) {
        queue->items[places[i]].net_value = appraisals[i].lost - appraisals[i].gained;
    }
    free(appraisals);
    free(places);
    free(jobs);
}

static bool is_earlier(Turn a, Turn b)
{
    return a.submit_time != b.submit_time ? a.submit_time < b.submit_time : a.serial < b.serial;
}

static bool may_trade(const Contender *a, const Contender *b)
{
    return a->job->membership == b->job->membership && !a->blocked && !b->blocked && !a->overdue &&
           !b->overdue && !a->job->expedited && !b->job->expedited &&
           a->job->job_class->spec.tier == b->job->job_class->spec.tier;
}

static Turn own_turn(const Contender *contender)
{
    return (Turn){contender->job->submit_time, contender->job->serial};
}

static bool is_worth_more(const Contender *a, const Contender *b)
{
    return a->net_value != b->net_value ? a->net_value < b->net_value
                                        : is_earlier(own_turn(a), own_turn(b));
}

/* Two jobs swap turns whenever the better has the later one. */
static void trade_turns(Contenders *queue)
{
    for (bool traded = true; traded;) {
        traded = false;
        for (Contender *a = queue->items; a < queue->items + queue->count; a++) {
            for (Contender *b = queue->items; b < a; b++) {
                if (may_trade(a, b) && is_worth_more(a, b) != is_earlier(a->turn, b->turn)) {
                    Turn turn = a->turn;
                    a->turn = b->turn;
                    b->turn = turn;
                    traded = true;
                }
            }
        }
    }
}

void naive_prepare(const NaiveOrder *order, Contenders *queue)
{
    const Settings *settings = &order->partition->settings;
    for (size_t i = 0; i < queue->count; i++) {
        Contender *contender = &queue->items[i];
        contender->length = contender->job->expedited ? 0 : length_of(contender);
        contender->turn = own_turn(contender);
        contender->net_value = INFINITY;
    }
    if (settings->policy == &llv_policy) {
        appraise(order, queue, NULL);
    } else if (settings->within_user != NULL && queue->count > 0) {
        for (size_t i = 0; i < queue->count; i++) {
            if (!queue->items[i].blocked && isinf(queue->items[i].net_value)) {
                appraise(order, queue, queue->items[i].job->membership);
            }
        }
        trade_turns(queue);
    }
}

static int64_t parent_at(const Contender *contender, size_t level)
{
    return level > 0 ? contender->path[level - 1] : 0;
}

/* The larger goes first. */
static double merit_at(const NaiveOrder *order, const Contender *contender, size_t level,
                       bool among_siblings)
{
    const Policy *policy = order->partition->settings.policy;
    if (level >= contender->depth) {
        return policy == &recovery_policy
                   ? (double)order->partition->domain->settings.recovery_maximum
                   : 0;
    }
    const NaiveNode *node = &order->nodes[contender->path[level]];
    if (policy == &recovery_policy) {
        return (double)node->value;
    }
    if (policy == &relative_policy && among_siblings) {
        /* F's own order, before rounding makes ties. */
        return node->target > 0 ? -(double)(node->usage / node->target) : -INFINITY;
    }
    long double total = order->nodes[parent_at(contender, level)].children_usage;
    double target = (double)node->target;
    double state = total > 0 ? (double)(node->usage / total) : 0;
    if (target == 0) {
        return -1;
    }
    if (policy == &absolute_policy) {
        return target - state;
    }
    return (target - state) / (state < target ? target : state);
}

static bool goes_last_at(const NaiveOrder *order, const Contender *contender, size_t level)
{
    return order->partition->settings.policy == &recovery_policy && level < contender->depth &&
           order->nodes[contender->path[level]].goes_last;
}

/* Positive if `a` goes first, and 0 for a tie. */
static int lead_by_policy(const NaiveOrder *order, const Contender *a, const Contender *b)
{
    const Settings *settings = &order->partition->settings;
    if (settings->policy == &fifo_policy) {
        return 0;
    }
    if (settings->policy == &llv_policy) {
        return (a->net_value < b->net_value) - (a->net_value > b->net_value);
    }
    bool share_path = a->job->membership == b->job->membership;
    for (size_t level = 0; !share_path && (level < a->depth || level < b->depth); level++) {
        if (goes_last_at(order, a, level) != goes_last_at(order, b, level)) {
            return goes_last_at(order, b, level) ? 1 : -1;
        }
        bool are_siblings =
            level < a->depth && level < b->depth && parent_at(a, level) == parent_at(b, level);
        double of_a = merit_at(order, a, level, are_siblings);
        double of_b = merit_at(order, b, level, are_siblings);
        if (of_a != of_b) {
            return of_a > of_b ? 1 : -1;
        }
    }
    return settings->within_user == NULL ? a->job->priority - b->job->priority : 0;
}

static bool goes_before(const NaiveOrder *order, const Contender *a, const Contender *b,
                        bool by_length)
{
    if (by_length && a->length != b->length) {
        return a->length < b->length;
    }
    if (a->job->expedited != b->job->expedited) {
        return a->job->expedited;
    }
    if (a->job->expedited) {
        return is_earlier(own_turn(a), own_turn(b));
    }
    if (a->exhausted != b->exhausted) {
        return b->exhausted;
    }
    if (a->job->job_class->spec.tier != b->job->job_class->spec.tier) {
        return a->job->job_class->spec.tier > b->job->job_class->spec.tier;
    }
    if (a->overdue != b->overdue) {
        return a->overdue;
    }
    int lead = a->overdue ? 0 : lead_by_policy(order, a, b);
    return lead != 0 ? lead > 0 : is_earlier(a->turn, b->turn);
}

static void challenge(NaiveOrder *order, int64_t id, Contender *contender, bool by_length)
{
    Contender **best = &order->nodes[id].best;
    if (contender != NULL && (*best == NULL || goes_before(order, contender, *best, by_length))) {
        *best = contender;
    }
}

static void promote(NaiveOrder *order, int64_t parent, const ShareNodeList *children,
                    bool by_length)
{
    for (size_t i = 0; i < children->count; i++) {
        int64_t id = children->items[i]->entity.id;
        promote(order, id, &children->items[i]->children, by_length);
        challenge(order, parent, order->nodes[id].best, by_length);
        order->nodes[id].best = NULL;
    }
}

/* Siblings meet first, since usage can part two whose F rounds to the same. */
Contender *naive_best(NaiveOrder *order, const Contenders *queue, bool by_length)
{
    for (size_t i = 0; i < queue->count; i++) {
        challenge(order, queue->items[i].job->membership->entity.id, &queue->items[i], by_length);
    }
    order->nodes[0].best = NULL;
    promote(order, 0, &engine_site(order->engine)->top_projects, by_length);
    return order->nodes[0].best;
}

void naive_charge(NaiveOrder *order, const Contender *contender)
{
    int64_t charge = width_usage(job_width(contender->job), contender->limit);
    for (size_t level = 0; level < contender->depth; level++) {
        order->nodes[contender->path[level]].value -= charge;
        order->nodes[contender->path[level]].usage += charge;
        order->nodes[parent_at(contender, level)].children_usage += charge;
    }
}
