#include "tests/unit/properties/naive_plan.h"

#include "tests/unit/properties/naive_exhaustion.h"
#include "tests/unit/properties/naive_limits.h"
#include "tests/unit/properties/naive_order.h"

enum {
    ASSUMED_OVERRUN = 60
};

typedef struct {
    const Partition *partition;
    const Settings *settings;
    int64_t now;
    NaiveOrder order;
    NaiveQueue queue;
    Intervals taken;
    StartedJobs starts;
    int64_t reservations_made;
    int64_t last_reserved_time;
    bool passed_over;
} Naive;

static int64_t longest_allowed(const Job *job)
{
    int64_t of_class = job->job_class->spec.max_time;
    int64_t of_partition = job->partition->spec.max_time;
    return amount_min(of_class > 0 ? of_class : TIME_NEVER,
                      of_partition > 0 ? of_partition : TIME_NEVER);
}

static void add_pending(Naive *naive, const Job *job, int64_t waited, bool exhausted)
{
    int64_t max_wait = naive->settings->max_wait;
    NaiveJob candidate = {
        .job = job,
        .limit = job->has_own_limit ? job->shape.time_limit
                                    : amount_min(longest_allowed(job),
                                                 naive_longest_time(naive->order.engine, job)),
        .exhausted = exhausted,
        .overdue = !exhausted && max_wait != SETTING_OFF && waited >= max_wait,
        .depth = share_node_depth(job->membership),
    };
    if (candidate.limit == TIME_NEVER) {
        candidate.limit = SECONDS_PER_YEAR;
    }
    candidate.path = memory_new(candidate.depth, sizeof(int64_t));
    size_t level = candidate.depth;
    for (const ShareNode *node = job->membership; node != NULL; node = node->parent) {
        candidate.path[--level] = node->entity.id;
    }
    ARRAY_PUSH(naive->queue, candidate);
}

static void add_started(Naive *naive, const Job *job, int64_t ran)
{
    int64_t left = job->shape.time_limit - ran;
    Interval held = {naive->now, naive->now + (left > 0 ? left : ASSUMED_OVERRUN), job->shape.size,
                     job->membership};
    if (job->state == JOB_SUSPENDED) {
        held.size.of[RESOURCE_CORES] = 0;
    }
    ARRAY_PUSH(naive->taken, held);
}

static NaiveJob take_best(Naive *naive, bool projected)
{
    const Settings *settings = naive->settings;
    bool by_length = !projected && settings->backfill_enabled &&
                     settings->backfill_order != BACKFILL_BY_POLICY &&
                     naive->reservations_made == settings->reservations;
    NaiveJob *best = naive_best(&naive->order, &naive->queue, by_length);
    NaiveJob taken = *best;
    *best = naive->queue.items[--naive->queue.count];
    return taken;
}

static bool is_counted(const PartitionSpec *spec, int resource)
{
    return spec->capacity.of[resource] > 0 || resource == RESOURCE_GPUS;
}

static unsigned blocking_reasons(const Naive *naive, const NaiveJob *candidate)
{
    const Job *job = candidate->job;
    const PartitionSpec *spec = &naive->partition->spec;
    bool blocks = naive->partition->domain->settings.when_exhausted == EXHAUSTED_BLOCK;
    unsigned reasons = blocks && candidate->exhausted ? 1U << REASON_EXHAUSTED : 0;
    reasons |= job->held ? 1U << REASON_HELD : 0;
    reasons |= job->not_before > naive->now ? 1U << REASON_NOT_BEFORE : 0;
    reasons |= candidate->limit > longest_allowed(job) ? 1U << REASON_TIME_LIMIT : 0;
    reasons |= naive_limit_reasons(naive->order.engine, job, candidate->limit, &naive->starts);
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        int64_t need = is_counted(spec, i) ? job->shape.size.of[i] : 0;
        if (need > spec->capacity.of[i]) {
            reasons |= 1U << REASON_TOO_LARGE;
        } else if (need > spec->capacity.of[i] - spec->unavailable.of[i]) {
            reasons |= 1U << REASON_UNAVAILABLE;
        } else if (need > 0 && need > spec->capacity.of[i] - spec->unavailable.of[i] -
                                          naive_withheld(naive->order.engine, job, &(Intervals){0},
                                                         i, naive->now)) {
            reasons |= 1U << REASON_BOOKING;
        }
    }
    return reasons;
}

static bool fits_at_instant(const Naive *naive, const Job *job, int64_t time, bool with_bookings)
{
    const Resources *size = &job->shape.size;
    const PartitionSpec *spec = &naive->partition->spec;
    for (int i = 0; i < RESOURCE_COUNT; i++) {
        if (size->of[i] == 0 || !is_counted(spec, i)) {
            continue;
        }
        int64_t left = spec->capacity.of[i] - spec->unavailable.of[i];
        for (size_t j = 0; j < naive->taken.count; j++) {
            const Interval *interval = &naive->taken.items[j];
            left -= interval->from <= time && time < interval->until ? interval->size.of[i] : 0;
        }
        left -=
            with_bookings ? naive_withheld(naive->order.engine, job, &naive->taken, i, time) : 0;
        if (size->of[i] > left) {
            return false;
        }
    }
    return true;
}

/* The times at which anything begins or ends, as `index` goes from 0 to change_count. */
static size_t change_count(const Naive *naive)
{
    return 2 * (naive->taken.count + naive->partition->bookings.count);
}

static int64_t change_time(const Naive *naive, size_t index)
{
    size_t position = index / 2;
    if (position < naive->taken.count) {
        const Interval *interval = &naive->taken.items[position];
        return index % 2 == 0 ? interval->from : interval->until;
    }
    Span span = naive->partition->bookings.items[position - naive->taken.count].span;
    return index % 2 == 0 ? span.from : span.until;
}

static bool fits_from(const Naive *naive, const NaiveJob *candidate, int64_t start,
                      bool with_bookings)
{
    /* Without bookings, no end can take anything away. */
    size_t step = naive->partition->bookings.count > 0 ? 1 : 2;
    bool fits = fits_at_instant(naive, candidate->job, start, with_bookings);
    for (size_t i = 0; fits && i < change_count(naive); i += step) {
        int64_t time = change_time(naive, i);
        if (time > start && time < start + candidate->limit) {
            fits = fits_at_instant(naive, candidate->job, time, with_bookings);
        }
    }
    return fits;
}

static int64_t earliest_start(const Naive *naive, const NaiveJob *candidate, int64_t not_before)
{
    int64_t earliest = fits_from(naive, candidate, not_before, true) ? not_before : TIME_NEVER;
    for (size_t i = 0; i < change_count(naive); i++) {
        int64_t time = change_time(naive, i);
        if (time > not_before && time < earliest && fits_from(naive, candidate, time, true)) {
            earliest = time;
        }
    }
    return earliest;
}

static void occupy(Naive *naive, const NaiveJob *candidate, int64_t start)
{
    Interval interval = {start, start + candidate->limit, candidate->job->shape.size,
                         candidate->job->membership};
    ARRAY_PUSH(naive->taken, interval);
}

static NaiveDecision start_or_reserve(Naive *naive, const NaiveJob *candidate)
{
    const Job *job = candidate->job;
    bool backfills = naive->settings->backfill_enabled;
    bool may_start =
        backfills || !naive->passed_over || naive_has_booking_now(naive->order.engine, job);
    if (may_start && fits_from(naive, candidate, naive->now, true)) {
        ARRAY_PUSH(naive->starts, job);
        occupy(naive, candidate, naive->now);
        naive_charge(&naive->order, candidate);
        Action action = naive->passed_over ? ACTION_BACKFILL : ACTION_START;
        return (NaiveDecision){job, action, naive->now, 1U << REASON_NONE};
    }
    Reason reason = may_start ? REASON_RESERVATION : REASON_BACKFILL_OFF;
    if (may_start && fits_from(naive, candidate, naive->now, false)) {
        reason = REASON_BOOKING;
    } else if (!fits_at_instant(naive, job, naive->now, false)) {
        reason = REASON_RESOURCES;
    }
    naive->passed_over = true;
    if (naive->reservations_made == naive->settings->reservations) {
        return (NaiveDecision){job, ACTION_WAITING, 0, 1U << reason};
    }
    int64_t start =
        earliest_start(naive, candidate, backfills ? naive->now : naive->last_reserved_time);
    occupy(naive, candidate, start);
    naive->reservations_made++;
    naive->last_reserved_time = start;
    return (NaiveDecision){job, ACTION_RESERVED, start, 1U << reason};
}

static NaiveDecision decide(Naive *naive, const NaiveJob *candidate, bool projected)
{
    unsigned reasons = blocking_reasons(naive, candidate);
    if (reasons != 0) {
        Action action = projected ? ACTION_NONE : ACTION_BLOCKED;
        return (NaiveDecision){candidate->job, action, 0, reasons};
    }
    if (projected) {
        naive_charge(&naive->order, candidate);
        return (NaiveDecision){candidate->job, ACTION_NONE, 0, 1U << REASON_NONE};
    }
    return start_or_reserve(naive, candidate);
}

NaivePlan naive_plan(const Engine *engine, const Partition *partition, const Stopwatch *stopwatches,
                     bool projected)
{
    Naive naive = {
        .partition = partition,
        .settings = &partition->settings,
        .now = engine_now(engine),
        .order = naive_order_begin(engine, partition),
        .last_reserved_time = engine_now(engine),
    };
    bool *exhausted = naive_exhaustion(engine, partition, stopwatches);
    for (const Job *job = partition->cluster->jobs.first; job != NULL; job = job->next) {
        if (job->partition == partition && job->state == JOB_PENDING) {
            add_pending(&naive, job, stopwatches[job->serial].waited,
                        exhausted[job->membership->entity.id]);
        } else if (job->partition == partition) {
            add_started(&naive, job, stopwatches[job->serial].ran);
        }
    }
    for (size_t i = 0; i < naive.queue.count; i++) {
        naive.queue.items[i].blocked = blocking_reasons(&naive, &naive.queue.items[i]) != 0;
    }
    naive_prepare(&naive.order, &naive.queue);
    NaivePlan plan = {0};
    while (naive.queue.count > 0) {
        NaiveJob best = take_best(&naive, projected);
        ARRAY_PUSH(plan, decide(&naive, &best, projected));
        free(best.path);
    }
    free(exhausted);
    free(naive.order.nodes);
    ARRAY_FREE(naive.queue);
    ARRAY_FREE(naive.taken);
    ARRAY_FREE(naive.starts);
    return plan;
}
