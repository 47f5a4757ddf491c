#include "lib/engine/analysis/explanation.h"

#include "lib/engine/analysis/advice.h"
#include "lib/engine/commands/engine_private.h"
#include "lib/engine/queue/limit_types.h"

#define CHARGE_MAX (INT64_C(1) << 53) /* above this, a rounding error could look like a tie */

static bool are_siblings(const ComparedNode *a, const ComparedNode *b)
{
    return !a->is_padding && !b->is_padding && a->node->parent == b->node->parent;
}

/* Whether the policy puts `rival` strictly first. In a tie, later keys decide. */
static bool rival_leads(const Policy *policy, const ComparedNode *rival, const ComparedNode *own)
{
    if (are_siblings(rival, own)) {
        return policy_rank_key_among_siblings(policy, &rival->share, rival->siblings_usage) <
               policy_rank_key_among_siblings(policy, &own->share, own->siblings_usage);
    }
    return policy_rank_key(policy, &rival->share, rival->siblings_usage) <
           policy_rank_key(policy, &own->share, own->siblings_usage);
}

Rank rank_after_charge(const Engine *engine, const Domain *domain, const Policy *policy,
                       const ShareNode *node, int64_t charge)
{
    const ShareNodeList *siblings = share_node_children(&engine->site, node->parent);
    ShareReader reader = share_reader_begin(domain, engine->site.now, policy->factor != NULL);
    Usage usage = share_reader_total_usage(&reader, siblings) + charge;
    Rank rank = {
        {node, share_reader_state(&reader, node), .siblings_usage = usage}, 1, siblings->count};
    share_state_charge(&rank.compared.share, charge);

    int64_t key = policy_rank_key_among_siblings(policy, &rank.compared.share, usage);
    for (size_t i = 0; i < siblings->count; i++) {
        ShareState share = share_reader_state(&reader, siblings->items[i]);
        rank.position += siblings->items[i] != node &&
                         policy_rank_key_among_siblings(policy, &share, usage) < key;
    }
    return rank;
}

static bool rival_leads_after_charge(const Policy *policy, ComparedNode rival, ComparedNode own,
                                     int64_t charge)
{
    share_state_charge(&rival.share, charge);
    rival.siblings_usage += charge;
    own.siblings_usage += are_siblings(&rival, &own) ? charge : 0;
    return rival_leads(policy, &rival, &own);
}

static int64_t find_margin(const Policy *policy, ComparedNode rival, ComparedNode own)
{
    int64_t too_little = 0;
    int64_t enough = CHARGE_MAX;
    if (rival.is_padding || rival_leads_after_charge(policy, rival, own, enough)) {
        return 0;
    }
    while (enough - too_little > 1) {
        int64_t charge = too_little + (enough - too_little) / 2;
        if (rival_leads_after_charge(policy, rival, own, charge)) {
            too_little = charge;
        } else {
            enough = charge;
        }
    }
    return enough;
}

/* The node's fairshare value, including what the plan has charged it. */
static Value planned_value(const Domain *domain, int64_t now, const ComparedNode *compared)
{
    Value value = account_value(share_node_account(compared->node, domain), now);
    value_charge(&value, now, compared->share.deficit - value_deficit(&value, now));
    return value;
}

/* The first second at which recovery has ended the lead, if neither node is charged or repaid; or
 * TIME_NEVER. The gap between the values is linear until the rival is at the maximum, and shrinks
 * after that. So the gap closes only once, and bisection finds when. */
static int64_t find_lead_end_time(const Domain *domain, int64_t now, const ComparedNode *rival,
                                  const ComparedNode *own)
{
    Value rival_value = planned_value(domain, now, rival);
    Value own_value = planned_value(domain, now, own);
    int64_t too_soon = now;
    int64_t late_enough = TIME_MAX;
    if (value_deficit(&rival_value, late_enough) < value_deficit(&own_value, late_enough)) {
        return TIME_NEVER;
    }
    while (late_enough - too_soon > 1) {
        int64_t time = too_soon + (late_enough - too_soon) / 2;
        if (value_deficit(&rival_value, time) < value_deficit(&own_value, time)) {
            too_soon = time;
        } else {
            late_enough = time;
        }
    }
    return late_enough;
}

/* The nodes from the top project down to the membership. */
typedef struct {
    const ShareNode *nodes[PROJECT_DEPTH_MAX + 1];
    size_t length;
} Path;

typedef struct {
    const Site *site;
    const Order *order;
    const Walk *walk;
    const Decision *decision;   /* for the job that is explained */
    Path path;                  /* of that job */
    int64_t next_change;        /* of recovery rates */
    const BranchShare **shares; /* by node id, and the root's at 0 */
    size_t *positions;          /* 1 + index in `leads`; by key, or by KEY_COUNT + rival's id */
    Leads leads;
    PartitionLeads partition_leads;
} LeadSearch;

static void path_of(const ShareNode *node, Path *path)
{
    path->length = share_node_depth(node);
    for (size_t level = path->length; level > 0; level--, node = node->parent) {
        path->nodes[level - 1] = node;
    }
}

static size_t id_of(const ShareNode *node)
{
    return node != NULL ? (size_t)node->entity.id : 0;
}

/* Below its membership, a path is padded with nodes that have no deficit and have used exactly
 * their share. */
static ComparedNode node_at(const LeadSearch *search, const Path *path, size_t level)
{
    if (level >= path->length) {
        return (ComparedNode){
            path->nodes[path->length - 1], {.target = 1, .usage = 1}, 1, .is_padding = true};
    }
    const ShareNode *node = path->nodes[level];
    return (ComparedNode){node, search->shares[id_of(node)]->own,
                          .siblings_usage = search->shares[id_of(node->parent)]->beneath};
}

/* The key by which the policy orders the two jobs' paths, or KEY_NONE for a tie. For a value or a
 * share, `lead` gets the first two nodes that differ. */
static OrderKey key_between_paths(const LeadSearch *search, const Job *ahead, Lead *lead)
{
    const Policy *policy = search->order->policy;
    Path path;
    path_of(ahead->membership, &path);
    for (size_t level = 0; level < path.length || level < search->path.length; level++) {
        ComparedNode rival = node_at(search, &path, level);
        ComparedNode own = node_at(search, &search->path, level);
        if (rival.node == own.node || !rival_leads(policy, &rival, &own)) {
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

/* Under order.within_user, the jobs of a membership swap positions by net lost value. So net lost
 * value can be the reason why even another user's later job is ahead. */
static OrderKey key_between_tied_paths(const LeadSearch *search, const Candidate *ahead)
{
    const Job *job = search->decision->job;
    const Settings *settings = &job->partition->settings;
    bool are_compared = settings->policy->appraise != NULL ||
                        (settings->within_user && ahead->job->membership == job->membership);
    if (are_compared && !job_is_overdue_or_expedited(job) &&
        appraisal_net(ahead->appraisal) < appraisal_net(search->decision->appraisal)) {
        return KEY_NET_LOST_VALUE;
    }
    if (ahead->job->position.precedence > job->position.precedence) {
        return KEY_PRIORITY;
    }
    IndexKey ahead_key = queue_policy_key(ahead->job);
    IndexKey own_key = queue_policy_key(job);
    return index_key_compare(&ahead_key, &own_key) < 0 ? KEY_SUBMISSION : KEY_NET_LOST_VALUE;
}

/* Tries the keys in the order in which plan/order.c compares jobs. */
static OrderKey deciding_key(const LeadSearch *search, const Candidate *ahead, Lead *lead)
{
    const Job *job = search->decision->job;
    const Job *other = ahead->job;
    const Policy *policy = search->order->policy;
    if (other->expedited) {
        return job->expedited ? KEY_SUBMISSION : KEY_EXPEDITED;
    }
    if (search->walk->by_length && ahead->length < queue_length(job)) {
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
    OrderKey key = policy_ranks_nodes(policy) ? key_between_paths(search, other, lead) : KEY_NONE;
    return key != KEY_NONE ? key : key_between_tied_paths(search, ahead);
}

static bool is_charged_by_plan(const ShareReader *reader, const ComparedNode *compared)
{
    if (compared->is_padding) {
        return false;
    }
    ShareState share = share_reader_state(reader, compared->node);
    return reader->has_usage ? compared->share.usage > share.usage
                             : compared->share.deficit > share.deficit;
}

static void measure_lead(const LeadSearch *search, Lead *lead)
{
    const Domain *domain = search->decision->job->partition->domain;
    int64_t now = search->site->now;
    ShareReader reader = share_reader_begin(domain, now, lead->key == KEY_SHARE);
    lead->counts_starts =
        is_charged_by_plan(&reader, &lead->rival) || is_charged_by_plan(&reader, &lead->own);
    lead->margin = find_margin(search->order->policy, lead->rival, lead->own);
    if (lead->key == KEY_VALUE) {
        lead->horizon = amount_min(
            rates_horizon(share_node_account(lead->rival.node, domain), now, search->next_change),
            rates_horizon(share_node_account(lead->own.node, domain), now, search->next_change));
        int64_t turn_time = find_lead_end_time(domain, now, &lead->rival, &lead->own);
        lead->horizon = rates_outlook(lead->horizon, turn_time, now);
        lead->turn_time = turn_time <= lead->horizon ? turn_time : TIME_NEVER;
    }
}

static void add_job_to_lead(LeadSearch *search, Lead *lead)
{
    const ShareNode *rival = lead->rival.node;
    size_t *position = &search->positions[rival != NULL ? KEY_COUNT + id_of(rival) : lead->key];
    if (*position == 0) {
        if (rival != NULL) {
            measure_lead(search, lead);
        }
        ARRAY_PUSH(search->leads, *lead);
        *position = search->leads.count;
    }
    search->leads.items[*position - 1].job_count++;
}

/* Partitions that no policy compares take turns by their first jobs. So a job may be ahead only
 * because it came before another job of this partition. */
static OrderKey key_between_partitions(const LeadSearch *search, const Candidate *ahead)
{
    const Job *job = search->decision->job;
    const Job *other = ahead->job;
    if (other->partition->spec.tier > job->partition->spec.tier) {
        return KEY_PARTITION_TIER;
    }
    if (other->partition->domain == search->order->domain &&
        other->partition->settings.policy == search->order->policy) {
        return deciding_key(search, ahead, &(Lead){0});
    }
    if (other->expedited && !job->expedited) {
        return KEY_EXPEDITED;
    }
    if (!other->expedited && job->position.exhausted && !other->position.exhausted) {
        return KEY_ALLOCATION;
    }
    if (!other->expedited && other->job_class->spec.tier > job->job_class->spec.tier) {
        return KEY_TIER;
    }
    bool is_earlier = other->submit_time != job->submit_time ? other->submit_time < job->submit_time
                                                             : other->serial < job->serial;
    return is_earlier ? KEY_SUBMISSION : KEY_PARTITION_TURN;
}

static void add_job_to_partition_lead(LeadSearch *search, const Decision *ahead, OrderKey key)
{
    const ResourceRequest *request = job_request(search->decision->job);
    if (ahead->placement == NULL || request == NULL ||
        !node_fit_competes(ahead->job, ahead->placement, request)) {
        return;
    }
    ARRAY_FOREACH(PartitionLead, lead, search->partition_leads) {
        if (lead->partition == ahead->job->partition && lead->key == key) {
            lead->job_count++;
            return;
        }
    }
    ARRAY_PUSH(search->partition_leads, ((PartitionLead){ahead->job->partition, key, 1}));
}

/* Takes the turn of a job that is ahead. */
static void count_job_ahead(LeadSearch *search, Planner *planner, const Candidate *next)
{
    bool is_own = next->job->partition == search->decision->job->partition;
    Lead lead = {.turn_time = TIME_NEVER, .horizon = TIME_NEVER};
    lead.key = is_own ? deciding_key(search, next, &lead) : key_between_partitions(search, next);
    Decision ahead;
    plan_take_turn(planner, next, &ahead);
    if (!is_own) {
        add_job_to_partition_lead(search, &ahead, lead.key);
    } else if (ahead.action != ACTION_BLOCKED) {
        add_job_to_lead(search, &lead);
    }
}

/* A plan of the job's whole queue that also shows the turns of other partitions. */
static void begin_plan_for(Planner *planner, const Site *site, const Job *job)
{
    plan_begin(planner, site, job->partition, PLAN_QUEUE);
    planner->yields_all = true;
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

/* Makes a second plan. The keys depend on the job's own decision, which the first plan gave. */
static void find_leads(const Site *site, Planner *planner, Explanation *explanation)
{
    const Decision *decision = &explanation->planned.decision;
    const Job *job = decision->job;
    begin_plan_for(planner, site, job);
    const Order *order = planner->own->order;
    LeadSearch search = {site, order, &planner->own->walk, .decision = decision};
    search.next_change = rates_next_change(site, job->partition->domain);
    search.shares = memory_new(site->share_nodes.all.count + 1, sizeof(*search.shares));
    search.positions =
        memory_new(KEY_COUNT + site->share_nodes.all.count + 1, sizeof(*search.positions));
    ARRAY_RESERVE(search.leads, KEY_COUNT);
    path_of(job->membership, &search.path);
    order_open_all(planner->own->order);
    for (size_t i = 0; i < order->shares.count; i++) {
        search.shares[id_of(order->shares.items[i].node)] = &order->shares.items[i];
    }

    for (const Candidate *at = plan_peek(planner); at->job != job; at = plan_peek(planner)) {
        count_job_ahead(&search, planner, at);
    }
    free(search.shares);
    free(search.positions);
    ARRAY_SORT(search.leads, compare_leads);
    explanation->leads = search.leads;
    explanation->partition_leads = search.partition_leads;
}

typedef ARRAY(PlannedJob) PlannedJobs;

/* The reserved job that `job` would delay in a pool. Free resources drop only where a reservation
 * begins, so that job starts at the first step of the profile that `job` exceeds. */
static PlannedJob delayed_in_pool(const Profile *profile, const PlannedJobs *passed_over,
                                  const Job *job)
{
    const Fit *fit = &profile->fit;
    size_t step = 0;
    while (step < fit->count && resources_fit(&job->shape.size, &fit->items[step].bound)) {
        step++;
    }
    if (step == fit->count || fit->items[step].after >= job->shape.time_limit) {
        return (PlannedJob){0};
    }
    ARRAY_FOREACH(const PlannedJob, at, *passed_over) {
        if (at->position > 0 && at->decision.start_time == profile->now + fit->items[step].after) {
            return *at;
        }
    }
    return (PlannedJob){0};
}

/* What the plan fits if the job has its turn next. Limits may leave it only some of its types. */
static Demand demand_at_turn(Planner *planner, const Job *job)
{
    Demand demand = demand_of_job(job);
    if (!job->position.blocked) {
        limit_types_narrow(job, &planner->planned, &demand.request);
    }
    return demand;
}

/* The reserved job that `job` would delay by starting now, if it has its turn next. */
static PlannedJob find_delayed(const Planner *planner, const PlannedJobs *passed_over,
                               const Job *job, const Demand *demand)
{
    PlannedJob delayed = partition_has_nodes(job->partition)
                             ? (PlannedJob){0}
                             : delayed_in_pool(&planner->own->profile, passed_over, job);
    if (delayed.decision.job != NULL || demand->request == NULL || job->position.blocked) {
        return delayed;
    }
    int64_t unused = 0;
    const Job *reserved = node_fit_delayed_job(planner->node_fit, demand, &unused);
    ARRAY_FOREACH(const PlannedJob, at, *passed_over) {
        delayed = at->decision.job == reserved ? *at : delayed;
    }
    return delayed;
}

static PlannedJob first_of_own_partition(const PlannedJobs *passed_over)
{
    ARRAY_FOREACH(const PlannedJob, at, *passed_over) {
        if (at->position > 0) {
            return *at;
        }
    }
    return (PlannedJob){0};
}

/* On nodes, `nodes` counts the idle ones. */
static Resources find_free(const Site *site, const Planner *planner, const Partition *partition)
{
    if (!partition_has_nodes(partition)) {
        return partition_counted(partition, *profile_free_now(&planner->own->profile));
    }
    Resources sum = {0};
    REGISTRY_FOREACH(const Node, node, &site->nodes) {
        if (node->state == NODE_UP && node_kind_is_in(node->kind, partition)) {
            NodeFree free;
            node_fit_free_now(planner->node_fit, node, &free);
            resources_raise_to(&free.size, &(Resources){0});
            resources_lower_to(&free.size, &node->kind->spec.capacity.size);
            resources_add(&sum, &free.size, 1);
        }
    }
    return partition_counted(partition, sum);
}

/* Makes the plan up to the job's turn. Returns every reserved job, and the first job of the job's
 * own partition that is passed over. */
static PlannedJobs plan_up_to_job(Planner *planner, const Job *job, Explanation *explanation)
{
    PlannedJobs passed_over = {0};
    int64_t position = 1;
    for (const Candidate *at = plan_peek(planner); at->job != job; at = plan_peek(planner)) {
        bool is_first = !planner->own->passed_over;
        PlannedJob ahead = {0};
        plan_take_turn(planner, at, &ahead.decision);
        Action action = ahead.decision.action;
        bool is_own = ahead.decision.job->partition == job->partition;
        ahead.position = is_own ? position++ : 0;
        explanation->blocked_ahead += is_own && action == ACTION_BLOCKED;
        if (action == ACTION_RESERVED || (action == ACTION_WAITING && is_own && is_first)) {
            ARRAY_PUSH(passed_over, ahead);
        }
    }
    explanation->planned.position = position;
    return passed_over;
}

static NodeList find_unavailable_nodes(const Site *site, const ResourceRequest *request)
{
    NodeList nodes = {0};
    REGISTRY_FOREACH(Node, node, &site->nodes) {
        if (node->state != NODE_UP && resource_request_allows_node(request, node) &&
            job_units_room_when_idle(&request->units, node->kind) > 0) {
            ARRAY_PUSH(nodes, node);
        }
    }
    return nodes;
}

/* The job's own reservation is in the future, so it has not changed what is free now. */
static void find_shortage(const Site *site, const Planner *planner, const ResourceRequest *request,
                          Explanation *explanation)
{
    const Decision *decision = &explanation->planned.decision;
    const Partition *partition = decision->job->partition;
    bool is_on_nodes = partition_has_nodes(partition);
    bool lacks = decision->reason == REASON_RESOURCES && request != NULL &&
                 (is_on_nodes || resources_fit(&decision->job->shape.size,
                                               profile_free_now(&planner->own->profile)));
    Shortage shortage = lacks ? shortage_now(planner->node_fit, site, request) : (Shortage){0};
    if (is_on_nodes || shortage.pooled != NULL) {
        explanation->shortage = shortage;
    }
    if (is_on_nodes && shortage.pooled == NULL &&
        (lacks || decision->reason == REASON_UNAVAILABLE)) {
        explanation->unavailable_nodes = find_unavailable_nodes(site, request);
    }
}

static void decide_job(const Site *site, Planner *planner, const Job *job, Explanation *explanation)
{
    begin_plan_for(planner, site, job);
    PlannedJobs passed_over = plan_up_to_job(planner, job, explanation);
    explanation->free = find_free(site, planner, job->partition);
    Demand demand = demand_at_turn(planner, job);
    PlannedJob delayed = find_delayed(planner, &passed_over, job, &demand);
    Decision *decision = &explanation->planned.decision;
    plan_next(planner, decision);
    if (decision->reason == REASON_RESERVATION) {
        explanation->obstacle = delayed;
    } else if (decision->reason == REASON_BACKFILL_OFF) {
        explanation->obstacle = first_of_own_partition(&passed_over);
    }
    find_shortage(site, planner, demand.request, explanation);
    Decision *obstacle = &explanation->obstacle.decision;
    decision->placement = placement_copy(decision->placement);
    obstacle->placement = placement_copy(obstacle->placement);
    ARRAY_FREE(passed_over);
}

Explanation explanation_of(Engine *engine, Planner *planner, Job *job)
{
    Explanation explanation = {.overdue_time = job_overdue_time(job)};
    decide_job(&engine->site, planner, job, &explanation);
    Action action = explanation.planned.decision.action;
    if (action != ACTION_BLOCKED) {
        find_leads(&engine->site, planner, &explanation);
    }
    if (!action_starts(action)) {
        explanation.advice = advice_find(engine, planner, job);
    }
    return explanation;
}

void explanation_free(Explanation *explanation)
{
    placement_free((Placement *)explanation->planned.decision.placement);
    placement_free((Placement *)explanation->obstacle.decision.placement);
    ARRAY_FREE(explanation->leads);
    ARRAY_FREE(explanation->partition_leads);
    ARRAY_FREE(explanation->unavailable_nodes);
    ARRAY_FOREACH(const Advice, advice, explanation->advice) {
        free((char *)advice->remedy.edit.features);
    }
    ARRAY_FREE(explanation->advice);
}
