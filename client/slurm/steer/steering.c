#include "client/slurm/steer/steering.h"

#include "client/slurm/log.h"
#include "client/slurm/service.h"
#include "client/slurm/steer/levels.h"
#include "client/slurm/stop.h"
#include "lib/common/amount.h"

enum {
    /* A project with very many jobs to hold must not keep the order waiting. */
    HOLDS_AT_ONCE = 1000,
    LET_GO_PASSES = 5,
    UPDATES_PER_PULSE = 10,
};

typedef struct {
    ARRAY(JobUpdate) list;
    size_t holds;
    uint32_t latest_record; /* of those that get one update for all their tasks */
} Updates;

/* The head of the queue is right once every job is where it belongs that is or should be there. */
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

static void want_levels(const Snapshot *snapshot, const Queue *queue, Scale scale, size_t depth,
                        int64_t *wanted)
{
    size_t count = queue->jobs.count;
    int64_t *levels = memory_new(count + 1, sizeof(*levels));
    for (size_t i = 0; i < count; i++) {
        levels[i] = factor_level(scale, queue->jobs.items[i]->site_factor);
    }
    levels_assign(levels, count, scale.levels, depth);
    for (size_t i = 0; i < count; i++) {
        wanted[queue->jobs.items[i] - snapshot->list.jobs.items] =
            factor_of_level(scale, levels[i]);
    }
    free(levels);
}

static void want_holds(const Snapshot *snapshot, const Order *order, int64_t *wanted)
{
    for (size_t i = 0; i < order->exhausted.count; i++) {
        const SlurmJob *job = order->exhausted.items[i];
        if (factor_marks_hold(job) || !job->is_held) {
            wanted[job - snapshot->list.jobs.items] = FACTOR_OF_HOLD;
        }
    }
    /* The daemon gives no verdict on throttled tasks, which would start in place of held ones. */
    uint32_t held_array = 0;
    for (size_t i = 0; i < snapshot->list.jobs.count; i++) {
        const SlurmJob *job = &snapshot->list.jobs.items[i];
        bool may_hold = factor_marks_hold(job) || (!job->is_held && !factor_is_foreign(job));
        if (wanted[i] == FACTOR_OF_HOLD) {
            held_array = job->array;
        } else if (job->is_throttled && job->array == held_array && may_hold) {
            wanted[i] = FACTOR_OF_HOLD;
        }
    }
}

/* Call it in the order of the snapshot. */
static void add_update(Updates *updates, const SlurmJob *job, int64_t factor)
{
    /* Only a level is a task's own. */
    JobUpdate update = {job, factor, HOLD_KEEP, job->shares_record && factor <= FACTOR_OF_HOLD};
    if (factor_marks_hold(job) != (factor == FACTOR_OF_HOLD)) {
        update.hold = factor == FACTOR_OF_HOLD ? HOLD_PLACE : HOLD_LIFT;
    }
    if ((factor == job->site_factor && update.hold == HOLD_KEEP) ||
        (update.is_for_record && job->number == updates->latest_record) ||
        (update.hold == HOLD_PLACE && updates->holds++ >= HOLDS_AT_ONCE)) {
        return;
    }
    if (update.is_for_record) {
        updates->latest_record = job->number;
    }
    ARRAY_PUSH(updates->list, update);
}

/* A job that Slurm will not change does not stop the others. Frees the updates. */
static bool send_updates(Updates *updates, bool may_stop, Error *error)
{
    ARRAY_SORT(updates->list, compare_urgency);
    bool is_sent = true;
    for (size_t i = 0; i < updates->list.count && !(may_stop && stop_is_wanted()); i++) {
        if (i % UPDATES_PER_PULSE == 0) {
            service_pulse();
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

bool steering_apply(const Snapshot *snapshot, const Order *order, Scale scale, size_t depth,
                    Error *error)
{
    int64_t *wanted = memory_new(snapshot->list.jobs.count + 1, sizeof(*wanted));
    for (size_t i = 0; i < order->queues.count; i++) {
        want_levels(snapshot, &order->queues.items[i], scale, depth, wanted);
    }
    want_holds(snapshot, order, wanted);
    Updates updates = {0};
    for (size_t i = 0; i < snapshot->list.jobs.count; i++) {
        const SlurmJob *job = &snapshot->list.jobs.items[i];
        if (job->phase == PHASE_PENDING && (wanted[i] != 0 || factor_is_ours(job->site_factor))) {
            add_update(&updates, job, wanted[i]);
        }
    }
    free(wanted);
    return send_updates(&updates, true, error);
}

/* Running jobs are cleared too, since a site factor outlives a requeue. */
static bool clear_once(size_t *count, Error *error)
{
    Snapshot snapshot = {0};
    if (!snapshot_refresh(&snapshot, error)) {
        return false;
    }
    Updates updates = {0};
    for (size_t i = 0; i < snapshot.list.jobs.count; i++) {
        const SlurmJob *job = &snapshot.list.jobs.items[i];
        if (phase_is_live(job->phase) && factor_is_ours(job->site_factor)) {
            add_update(&updates, job, 0);
        }
    }
    *count = updates.list.count;
    bool is_sent = send_updates(&updates, false, error);
    slurm_jobs_free(&snapshot.list);
    return is_sent;
}

/* Or else there would seem to be nothing to let go of. */
static bool check_jobs_are_visible(Error *error)
{
    Layout layout = {0};
    bool are_visible = layout_read(&layout, error) && layout_check_visible(&layout, error);
    layout_free(&layout);
    return are_visible;
}

bool steering_let_go(Error *error)
{
    if (!check_jobs_are_visible(error)) {
        return false;
    }
    size_t cleared = 0;
    /* Only a fresh reading shows that nothing is left: jobs start and are requeued meanwhile. */
    for (int pass = 0; pass < LET_GO_PASSES; pass++) {
        size_t count = 0;
        if (!clear_once(&count, error)) {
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
