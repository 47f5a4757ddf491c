#include "lib/engine/analysis/leads.h"

#include "lib/engine/analysis/margin.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/plan/planner.h"

/* From the top project down to the membership. */
typedef struct {
    const ShareNode *nodes[PROJECT_DEPTH_MAX + 1];
    size_t length;
    const ShareNode *membership;
} Path;

typedef struct {
    const Engine *engine;
    const Order *order;
    const Decision *decision;
    const Job *job;
    Path path;
    int64_t next_change;        /* of rates */
    const BranchShare **shares; /* by node id, and the root's at 0 */
    size_t *places;             /* in `leads`, from 1: by key, and after those by rival's id */
    Leads leads;
} Census;

static void path_of(const ShareNode *membership, Path *path)
{
    path->length = share_node_depth(membership);
    path->membership = membership;
    const ShareNode *node = membership;
    for (size_t level = path->length; level > 0; level--) {
        path->nodes[level - 1] = node;
        node = node->parent;
    }
}

static size_t id_of(const ShareNode *node)
{
    return node != NULL ? (size_t)node->entity.id : 0;
}

/* Below its membership, a path goes on as one that has had just its share and lacks nothing. */
static Contender contender_at(const Census *census, const Path *path, size_t level)
{
    if (level >= path->length) {
        return (Contender){path->membership, {.target = 1, .usage = 1}, 1, .is_padding = true};
    }
    const ShareNode *node = path->nodes[level];
    return (Contender){node, census->shares[id_of(node)]->own,
                       .siblings_usage = census->shares[id_of(node->parent)]->beneath};
}

/* The key by which the paths differ in standing, or KEY_NONE. For a value or a share, `lead` gets
 * the first two nodes that differ. */
static OrderKey key_between_paths(const Census *census, const Job *ahead, Lead *lead)
{
    const Policy *policy = census->order->policy;
    Path path;
    path_of(ahead->membership, &path);
    for (size_t level = 0; level < path.length || level < census->path.length; level++) {
        Contender rival = contender_at(census, &path, level);
        Contender own = contender_at(census, &census->path, level);
        if (rival.node == own.node || !contender_leads(policy, &rival, &own)) {
            continue;
        }
        if (own.share.goes_last && !rival.share.goes_last) {
            return KEY_NO_SHARES;
        }
        lead->rival = rival;
        lead->own = own;
        return policy->factor != NULL ? KEY_SHARE : KEY_VALUE;
    }
    return KEY_NONE;
}

/* Under order.within_user a membership's jobs trade places, so even a later job of somebody else
 * may be ahead by their values. */
static OrderKey key_between_equals(const Census *census, const Candidate *ahead)
{
    const Job *job = census->job;
    const Settings *settings = &job->partition->settings;
    bool are_compared = settings->policy->appraise != NULL ||
                        (settings->within_user && ahead->job->membership == job->membership);
    if (are_compared && !job_goes_by_submission(job) &&
        appraisal_net(ahead->appraisal) < appraisal_net(census->decision->appraisal)) {
        return KEY_NET_LOST_VALUE;
    }
    if (ahead->job->position.precedence > job->position.precedence) {
        return KEY_PRIORITY;
    }
    IndexKey ahead_key = queue_policy_key(ahead->job);
    IndexKey own_key = queue_policy_key(job);
    return index_key_compare(&ahead_key, &own_key) < 0 ? KEY_SUBMISSION : KEY_NET_LOST_VALUE;
}

/* Asks as plan/order_entry.h does. */
static OrderKey deciding_key(const Census *census, const Candidate *ahead, Lead *lead)
{
    const Job *job = census->job;
    const Job *other = ahead->job;
    const Policy *policy = census->order->policy;
    if (other->expedited) {
        return job->expedited ? KEY_SUBMISSION : KEY_EXPEDITED;
    }
    if (census->order->walk.by_length && ahead->length < queue_length(job)) {
        return KEY_LENGTH;
    }
    if (job->position.exhausted && !other->position.exhausted) {
        return KEY_ALLOCATION;
    }
    if (other->job_class->spec.tier > job->job_class->spec.tier) {
        return KEY_TIER;
    }
    if (job_is_overdue(other)) {
        return job_is_overdue(job) ? KEY_SUBMISSION : KEY_MAX_WAIT;
    }
    OrderKey key = policy_ranks_nodes(policy) ? key_between_paths(census, other, lead) : KEY_NONE;
    return key != KEY_NONE ? key : key_between_equals(census, ahead);
}

static bool is_charged_by_plan(const ShareReader *reader, const Contender *contender)
{
    if (contender->is_padding) {
        return false;
    }
    ShareState share = share_reader_state(reader, contender->node);
    return reader->has_usage ? contender->share.usage > share.usage
                             : contender->share.deficit > share.deficit;
}

static void measure(const Census *census, Lead *lead)
{
    const Domain *domain = census->job->partition->domain;
    int64_t now = census->engine->site.now;
    ShareReader reader = share_reader_begin(domain, now, lead->key == KEY_SHARE);
    lead->counts_starts =
        is_charged_by_plan(&reader, &lead->rival) || is_charged_by_plan(&reader, &lead->own);
    lead->margin = margin_of(census->order->policy, lead->rival, lead->own);
    if (lead->key == KEY_VALUE) {
        lead->horizon = amount_min(
            rates_horizon(share_node_account(lead->rival.node, domain), now, census->next_change),
            rates_horizon(share_node_account(lead->own.node, domain), now, census->next_change));
        int64_t turn_time = margin_turn_time(domain, now, &lead->rival, &lead->own);
        lead->horizon = rates_outlook(lead->horizon, turn_time, now);
        lead->turn_time = turn_time <= lead->horizon ? turn_time : TIME_NEVER;
    }
}

static void count_job(Census *census, Lead *lead)
{
    const ShareNode *rival = lead->rival.node;
    size_t *place = &census->places[rival != NULL ? KEY_COUNT + id_of(rival) : lead->key];
    if (*place == 0) {
        if (rival != NULL) {
            measure(census, lead);
        }
        ARRAY_PUSH(census->leads, *lead);
        *place = census->leads.count;
    }
    census->leads.items[*place - 1].job_count++;
}

static int compare_leads(const void *left, const void *right)
{
    const Lead *a = left;
    const Lead *b = right;
    if (a->key != b->key) {
        return amount_compare(a->key, b->key);
    }
    return a->job_count != b->job_count
               ? amount_compare(b->job_count, a->job_count)
               : amount_compare(a->rival.node->entity.id, b->rival.node->entity.id);
}

Leads leads_find(const Engine *engine, Planner *planner, const Decision *decision)
{
    const Job *job = decision->job;
    const Order *order = &planner->order;
    Census census = {engine, order, decision, .job = job};
    census.next_change = rates_next_change(&engine->site, job->partition->domain);
    census.shares = memory_new(engine->site.share_nodes.all.count + 1, sizeof(*census.shares));
    census.places =
        memory_new(KEY_COUNT + engine->site.share_nodes.all.count + 1, sizeof(*census.places));
    ARRAY_RESERVE(census.leads, KEY_COUNT);
    path_of(job->membership, &census.path);
    plan_begin(planner, &engine->site, job->partition, PLAN_QUEUE);
    order_open_all(&planner->order);
    for (size_t i = 0; i < order->shares.count; i++) {
        census.shares[id_of(order->shares.items[i].node)] = &order->shares.items[i];
    }

    for (const Candidate *at = plan_peek(planner); at->job != job; at = plan_peek(planner)) {
        Lead lead = {.turn_time = TIME_NEVER, .horizon = TIME_NEVER};
        lead.key = deciding_key(&census, at, &lead);
        Decision ahead;
        plan_next(planner, &ahead);
        if (ahead.action != ACTION_BLOCKED) {
            count_job(&census, &lead);
        }
    }
    free(census.shares);
    free(census.places);
    ARRAY_SORT(census.leads, compare_leads);
    return census.leads;
}
