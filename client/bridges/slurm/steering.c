#include "client/bridges/slurm/steering.h"

#include <inttypes.h>

#include "client/bridges/core/service.h"
#include "client/bridges/slurm/levels.h"
#include "lib/common/amount.h"

enum {
    FACTOR_MAX = 2147483645,
    PAGE_JOBS = 5000,
    /* A project with very many jobs to hold must not delay the other updates. */
    HOLDS_PER_POLL = 1000,
    LET_GO_ATTEMPTS = 5,
    UPDATES_PER_PING = 10,
};

/* ---- The scale of site factors ---- */

static bool check_settings(const ClusterConfig *config, Error *error)
{
    if (strcmp(config->priority_type, "priority/multifactor") != 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s has no site factor; set PriorityType=priority/multifactor",
                    config->priority_type);
    }
    if (config->site_factor_plugin != NULL) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s sets the site factor too; remove PrioritySiteFactorPlugin",
                    config->site_factor_plugin);
    }
    if (config->priority_only_rises) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "no priority can be lowered again; remove INCR_ONLY from PriorityFlags");
    }
    if (config->weights.is_unbounded) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "priorities have no bound; remove NO_NORMAL_TRES or NO_NORMAL_ALL from "
                    "PriorityFlags, or remove PriorityWeightTRES");
    }
    return true;
}

bool steering_compute_scale(const SlurmState *slurm, FactorScale *scale, Error *error)
{
    const ClusterConfig *config = &slurm->config;
    const Accounting *accounting = &slurm->accounting;
    if (!check_settings(config, error)) {
        return false;
    }
    const Weights *weights = &config->weights;
    int64_t unnormalized = amount_add(
        amount_multiply(weights->per_association_priority, accounting->top_association_priority),
        amount_multiply(weights->per_qos_priority, accounting->top_qos_priority));
    int64_t priority_max = amount_add(weights->normalized, unnormalized);
    if (priority_max > FACTOR_MAX - 2 * FACTOR_PRIME) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "the priority weights add up to %" PRId64 ", which no site factor outweighs; "
                    "divide every PriorityWeight by the same number",
                    priority_max);
    }
    scale->step = (priority_max / FACTOR_PRIME + 1) * FACTOR_PRIME;
    scale->levels = (FACTOR_MAX - FACTOR_REMAINDER) / scale->step;
    return true;
}

static int64_t factor_of_level(FactorScale scale, int64_t level)
{
    return level * scale.step + FACTOR_REMAINDER;
}

/* 0 for a factor that is not on the scale. */
static int64_t level_of_factor(FactorScale scale, int64_t factor)
{
    return factor % scale.step == FACTOR_REMAINDER ? factor / scale.step : 0;
}

/* ---- Reading fairshared's order ---- */

typedef struct {
    DaemonClient *daemon;
    const Snapshot *snapshot;
    OrderQuery query;
    Order *order;
} OrderReader;

static void add_listed_job(const OrderReader *reader, Queue *queue,
                           const Fairshare__V1__QueuedJob *listed)
{
    const SlurmJob *job = (const SlurmJob *)job_list_find(&reader->snapshot->list, listed->id);
    if (job == NULL || job->common.phase != PHASE_PENDING || job_has_foreign_factor(job)) {
        return;
    }
    if (listed->reason == FAIRSHARE__V1__REASON__REASON_EXHAUSTED) {
        if (reader->query.with_exhausted) {
            ARRAY_PUSH(reader->order->exhausted, job);
        }
    } else if (listed->reason == FAIRSHARE__V1__REASON__REASON_UNSPECIFIED &&
               queue->jobs.count < reader->query.depth) {
        ARRAY_PUSH(queue->jobs, job);
    }
}

/* A `limit` of 0 means no limit. `is_truncated` tells whether the limit left jobs out. */
static bool read_pages(const OrderReader *reader, Queue *queue, int64_t limit, bool *is_truncated,
                       Error *error)
{
    Fairshare__V1__ListQueueRequest request = FAIRSHARE__V1__LIST_QUEUE_REQUEST__INIT;
    request.partition = queue->partition;
    request.projected = true;
    request.limit = limit;
    request.page_size = PAGE_JOBS;
    queue->jobs.count = 0;
    do {
        const Fairshare__V1__ListQueueResponse *page =
            daemon_call(reader->daemon, &request.base, error);
        if (page == NULL) {
            return false;
        }
        for (size_t i = 0; i < page->n_jobs; i++) {
            add_listed_job(reader, queue, page->jobs[i]);
        }
        request.page_token = page->next_page_token;
        *is_truncated = limit > 0 && page->pending_jobs > limit;
    } while (request.page_token[0] != '\0');
    return true;
}

/* The daemon's limit also counts the jobs that add_listed_job leaves out. So the limit is raised
 * until there are enough jobs or the whole queue is read. */
static bool read_queue(const OrderReader *reader, Queue *queue, Error *error)
{
    OrderQuery query = reader->query;
    int64_t limit = query.with_exhausted || query.depth == SIZE_MAX ? 0 : (int64_t)query.depth;
    bool is_truncated = true;
    for (; is_truncated && queue->jobs.count < query.depth; limit *= 4) {
        if (!read_pages(reader, queue, limit, &is_truncated, error)) {
            return false;
        }
    }
    return true;
}

bool order_read(DaemonClient *daemon, const Snapshot *snapshot, OrderQuery query, Order *order,
                Error *error)
{
    PartitionList *list = DAEMON_ASK(daemon, list_partitions, error);
    if (list == NULL) {
        return false;
    }
    OrderReader reader = {daemon, snapshot, query, order};
    bool is_read = true;
    for (size_t i = 0; is_read && i < list->n_partitions; i++) {
        const Fairshare__V1__Partition *partition = list->partitions[i];
        if (strcmp(partition->cluster, daemon_cluster(daemon)) == 0 &&
            partition->pending_jobs > 0) {
            Queue queue = {.partition = partition->name};
            is_read = read_queue(&reader, &queue, error);
            ARRAY_PUSH(order->queues, queue);
        }
    }
    return is_read;
}

void order_free(Order *order)
{
    for (size_t i = 0; i < order->queues.count; i++) {
        ARRAY_FREE(order->queues.items[i].jobs);
    }
    ARRAY_FREE(order->queues);
    ARRAY_FREE(order->exhausted);
}

/* ---- Changing Slurm ---- */

typedef struct {
    ARRAY(JobUpdate) list;
    size_t holds;
    uint32_t latest_record; /* the last record that got one update for all its tasks */
} Updates;

/* Holds are sent first. Next come the updates that move a job to or from the head of a queue. */
static int64_t urgency(const JobUpdate *update)
{
    if (update->hold == HOLD_PLACE) {
        return FACTOR_MAX;
    }
    return amount_max(update->site_factor, update->job->site_factor);
}

static int compare_urgency(const void *left, const void *right)
{
    return amount_compare(urgency(right), urgency(left));
}

/* `wanted` has a site factor for each job of the snapshot, which is 0 until it is chosen. */
static void choose_levels(const Queue *queue, FactorScale scale, size_t depth, int64_t *wanted)
{
    size_t count = queue->jobs.count;
    int64_t *levels = memory_new(count + 1, sizeof(*levels));
    for (size_t i = 0; i < count; i++) {
        levels[i] = level_of_factor(scale, queue->jobs.items[i]->site_factor);
    }
    levels_assign(levels, count, scale.levels, depth);
    for (size_t i = 0; i < count; i++) {
        wanted[queue->jobs.items[i]->index] = factor_of_level(scale, levels[i]);
    }
    free(levels);
}

static void choose_holds(const Snapshot *snapshot, const Order *order, int64_t *wanted)
{
    for (size_t i = 0; i < order->exhausted.count; i++) {
        const SlurmJob *job = order->exhausted.items[i];
        if (job_has_our_hold(job) || !job->is_held) {
            wanted[job->index] = FACTOR_OF_HOLD;
        }
    }
    /* The daemon does not say whether a throttled task lacks balance. Such tasks would start in
     * place of the held tasks of their array, so they are held too. */
    uint32_t held_array = 0;
    for (size_t i = 0; i < snapshot->list.jobs.count; i++) {
        const SlurmJob *job = snapshot_job(snapshot, i);
        bool may_hold = job_has_our_hold(job) || (!job->is_held && !job_has_foreign_factor(job));
        if (wanted[i] == FACTOR_OF_HOLD) {
            held_array = job->array;
        } else if (job->is_throttled && job->array == held_array && may_hold) {
            wanted[i] = FACTOR_OF_HOLD;
        }
    }
}

/* Call it in the snapshot's order, where the tasks that share a record are adjacent. */
static void add_update(Updates *updates, const SlurmJob *job, int64_t factor)
{
    /* A level is set for one task. Holding and clearing are done for a whole record at once. */
    JobUpdate update = {job, factor, HOLD_KEEP,
                        job->common.shares_record && factor <= FACTOR_OF_HOLD};
    if (job_has_our_hold(job) != (factor == FACTOR_OF_HOLD)) {
        update.hold = factor == FACTOR_OF_HOLD ? HOLD_PLACE : HOLD_LIFT;
    }
    if ((factor == job->site_factor && update.hold == HOLD_KEEP) ||
        (update.is_for_record && job->common.number == updates->latest_record) ||
        (update.hold == HOLD_PLACE && updates->holds++ >= HOLDS_PER_POLL)) {
        return;
    }
    if (update.is_for_record) {
        updates->latest_record = job->common.number;
    }
    ARRAY_PUSH(updates->list, update);
}

/* A job that Slurm refuses to change does not stop the others. Frees the updates. */
static bool send_updates(Updates *updates, bool may_stop, Error *error)
{
    ARRAY_SORT(updates->list, compare_urgency);
    bool is_sent = true;
    for (size_t i = 0; i < updates->list.count && !(may_stop && service_should_stop()); i++) {
        if (i % UPDATES_PER_PING == 0) {
            service_ping_watchdog();
        }
        if (!controller_update(&updates->list.items[i], error)) {
            is_sent = false;
            if (error->code != ERROR_FAILED_PRECONDITION) {
                break;
            }
        }
    }
    ARRAY_FREE(updates->list);
    return is_sent;
}

/* Jobs that are not in the order lose their factors, and so go behind the steered jobs. Returns
 * early if the service should stop. */
static bool apply_order(const Snapshot *snapshot, const Order *order, FactorScale scale,
                        size_t depth, Error *error)
{
    int64_t *wanted = memory_new(snapshot->list.jobs.count + 1, sizeof(*wanted));
    for (size_t i = 0; i < order->queues.count; i++) {
        choose_levels(&order->queues.items[i], scale, depth, wanted);
    }
    choose_holds(snapshot, order, wanted);
    Updates updates = {0};
    for (size_t i = 0; i < snapshot->list.jobs.count; i++) {
        const SlurmJob *job = snapshot_job(snapshot, i);
        if (job->common.phase == PHASE_PENDING &&
            (wanted[i] != 0 || site_factor_is_ours(job->site_factor))) {
            add_update(&updates, job, wanted[i]);
        }
    }
    free(wanted);
    return send_updates(&updates, true, error);
}

bool steering_steer(void *context, DaemonClient *daemon, Mode mode, bool *has_begun, Error *error)
{
    const SlurmState *slurm = context;
    const Snapshot *snapshot = &slurm->snapshot;
    FactorScale scale;
    if (!steering_compute_scale(slurm, &scale, error)) {
        return FAIL_IN(error, "cannot steer");
    }
    OrderQuery query = {levels_capacity(scale.levels, slurm->depth), mode == MODE_STEER_AND_HOLD};
    Order order = {0};
    *has_begun = order_read(daemon, snapshot, query, &order, error);
    bool is_steered = *has_begun && apply_order(snapshot, &order, scale, slurm->depth, error);
    order_free(&order);
    return is_steered;
}

/* Clears the bridge's factors and holds, and counts the updates. Running jobs are cleared too,
 * since a job keeps its site factor when it is requeued. */
static bool clear_own_changes(size_t *count, Error *error)
{
    Snapshot snapshot = {0};
    if (!snapshot_refresh(&snapshot, error)) {
        return false;
    }
    Updates updates = {0};
    for (size_t i = 0; i < snapshot.list.jobs.count; i++) {
        const SlurmJob *job = snapshot_job(&snapshot, i);
        if (phase_is_live(job->common.phase) && site_factor_is_ours(job->site_factor)) {
            add_update(&updates, job, 0);
        }
    }
    *count = updates.list.count;
    bool is_sent = send_updates(&updates, false, error);
    job_list_free(&snapshot.list);
    return is_sent;
}

/* If Slurm hid the jobs, there would seem to be nothing to undo. */
static bool check_jobs_are_visible(Error *error)
{
    ClusterConfig config = {0};
    bool are_visible =
        cluster_config_read(&config, error) && cluster_config_check_access(&config, error);
    layout_free(&config.layout);
    return are_visible;
}

bool steering_let_go(UNUSED void *context, Error *error)
{
    if (!check_jobs_are_visible(error)) {
        return false;
    }
    size_t cleared = 0;
    /* Jobs start and are requeued meanwhile, so only a fresh reading shows that nothing is left. */
    for (int attempt = 0; attempt < LET_GO_ATTEMPTS; attempt++) {
        size_t count = 0;
        if (!clear_own_changes(&count, error)) {
            return false;
        }
        if (count == 0) {
            log_line("let go of %zu job%s; the order is Slurm's own", cleared,
                     cleared == 1 ? "" : "s");
            return true;
        }
        cleared += count;
    }
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "site factors keep coming back; stop any other bridge that steers this Slurm");
}
