#include "lib/engine/queue/limit_check.h"

#include <inttypes.h>

#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/queue/queue.h"

static bool applies_to(const Limits *limits, const JobClass *job_class)
{
    return limits->scope.job_class == NULL || limits->scope.job_class == job_class;
}

/* What the job adds to the totals while it runs. */
static LimitTotals running_totals_of(const Job *job)
{
    Resources held = job_held_resources(job);
    return (LimitTotals){{[LIMIT_RUNNING_JOBS] = 1,
                          [LIMIT_CORES] = held.of[RESOURCE_CORES],
                          [LIMIT_GPUS] = held.of[RESOURCE_GPUS]}};
}

static void add_totals(LimitTotals *sum, LimitTotals term, int64_t sign)
{
    for (int kind = 0; kind < LIMIT_KINDS_ON_TOTALS; kind++) {
        sum->of[kind] += sign * term.of[kind];
    }
}

void applied_limits_count_job(const AppliedLimits *entry, const Job *job, int64_t sign)
{
    if (applies_to(entry->limits, job->job_class)) {
        LimitTotals totals = job_is_started(job) ? running_totals_of(job) : (LimitTotals){0};
        totals.of[LIMIT_SUBMITTED_JOBS] = 1;
        add_totals(&entry->counter->used, totals, sign);
    }
}

int64_t limit_check_asked(const Job *job, LimitKind kind)
{
    if (kind < LIMIT_KINDS_ON_TOTALS) {
        return running_totals_of(job).of[kind];
    }
    return kind == LIMIT_JOB_TIME ? job_effective_limit(job)
                                  : job->shape.size.of[kind - LIMIT_JOB_CORES];
}

static LimitCheck check_one(const Limits *limits, const Job *job, int64_t now)
{
    if (limits->suspended) {
        return (LimitCheck){REASON_SUSPENDED, .limits = limits};
    }
    if (now < limits->dates.from || now >= limits->dates.until) {
        bool is_early = now < limits->dates.from;
        return (LimitCheck){is_early ? REASON_PROJECT_NOT_STARTED : REASON_PROJECT_ENDED,
                            .limits = limits};
    }
    for (LimitKind kind = LIMIT_JOB_CORES; kind < LIMIT_KIND_COUNT; kind++) {
        if (limits->most[kind].given && limit_check_asked(job, kind) > limits->most[kind].value) {
            return (LimitCheck){REASON_LIMIT, limits, .kind = kind};
        }
    }
    return (LimitCheck){0};
}

LimitCheck limit_check_job(const Job *job, int64_t now)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    LimitCheck check = {0};
    for (size_t i = 0; check.reason == REASON_NONE && i < applied->count; i++) {
        if (applies_to(applied->items[i].limits, job->job_class)) {
            check = check_one(applied->items[i].limits, job, now);
        }
    }
    return check;
}

int64_t limit_check_next_date(const Job *job, int64_t now)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    int64_t next = TIME_NEVER;
    for (size_t i = 0; i < applied->count; i++) {
        Span dates = applied->items[i].limits->dates;
        int64_t date = dates.from > now ? dates.from : dates.until;
        next = date > now ? amount_min(next, date) : next;
    }
    return next;
}

/* The least job-time limit that covers the job, or 0. A draft without a membership has no
 * limits. */
static int64_t least_time_limit(const Job *job)
{
    int64_t longest = TIME_NEVER;
    for (size_t i = 0; job->membership != NULL && i < job->membership->applied_limits->count; i++) {
        const Limits *limits = job->membership->applied_limits->items[i].limits;
        if (applies_to(limits, job->job_class)) {
            longest = amount_min(longest, amount_or(limits->most[LIMIT_JOB_TIME], TIME_NEVER));
        }
    }
    return longest != TIME_NEVER ? longest : 0;
}

static int64_t used_of(const AppliedLimits *entry, const PlannedTotals *planned, LimitKind kind)
{
    int64_t in_plan = planned != NULL ? planned->items[entry->counter->number].of[kind] : 0;
    return entry->counter->used.of[kind] + in_plan;
}

/* What the limit still allows. It is negative if the limit was lowered below what is running. */
static int64_t headroom_of(const AppliedLimits *entry, const PlannedTotals *planned, LimitKind kind)
{
    OptionalAmount most = entry->limits->most[kind];
    return most.given ? most.value - used_of(entry, planned, kind) : INT64_MAX;
}

LimitCheck limit_check_start(const Job *job, UNUSED const Placement *placement,
                             const PlannedTotals *planned)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    ARRAY_FOREACH(const AppliedLimits, entry, *applied) {
        LimitTotals needed =
            applies_to(entry->limits, job->job_class) ? running_totals_of(job) : (LimitTotals){0};
        for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KINDS_ON_TOTALS; kind++) {
            if (needed.of[kind] > amount_max(headroom_of(entry, planned, kind), 0)) {
                return (LimitCheck){REASON_LIMIT, entry->limits, kind,
                                    used_of(entry, planned, kind)};
            }
        }
    }
    return (LimitCheck){0};
}

void limit_check_lower_to_totals(const ShareNode *membership, const JobClass *job_class,
                                 const PlannedTotals *planned, Resources *bound)
{
    ARRAY_FOREACH(const AppliedLimits, entry, *membership->applied_limits) {
        if (applies_to(entry->limits, job_class)) {
            /* Every job needs a core. */
            bool has_slot = headroom_of(entry, planned, LIMIT_RUNNING_JOBS) > 0;
            Resources headroom = {{has_slot ? headroom_of(entry, planned, LIMIT_CORES) : 0,
                                   headroom_of(entry, planned, LIMIT_GPUS), INT64_MAX, INT64_MAX}};
            resources_lower_to(bound, &headroom);
        }
    }
}

void limit_check_lower_to_job_size(const Job *job, Resources *bound)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    for (size_t i = 0; i < applied->count; i++) {
        const Limits *limits = applied->items[i].limits;
        for (int kind = 0; kind < RESOURCE_COUNT && applies_to(limits, job->job_class); kind++) {
            int64_t most = amount_or(limits->most[LIMIT_JOB_CORES + kind], INT64_MAX);
            bound->of[kind] = amount_min(bound->of[kind], most);
        }
    }
}

void planned_totals_begin(PlannedTotals *planned, const Site *site)
{
    for (planned->count = 0; planned->count < site->queues->counter_count;) {
        ARRAY_PUSH(*planned, (LimitTotals){0});
    }
}

void planned_totals_add_start(PlannedTotals *planned, const Job *job,
                              UNUSED const Placement *placement)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    for (size_t i = 0; i < applied->count; i++) {
        if (applies_to(applied->items[i].limits, job->job_class)) {
            add_totals(&planned->items[applied->items[i].counter->number], running_totals_of(job),
                       1);
        }
    }
}

/* The counter that the user's jobs count in, or NULL if none has ever been needed. */
static LimitCounter *find_counter(const Limits *limits, const char *user)
{
    const char *key = limits->scope.each_user ? user : "";
    LimitCounter *counter = NULL;
    HASH_FIND_STR(limits->counters, key, counter);
    return counter;
}

static bool check_submitted_jobs(const Limits *limits, const char *user, const JobClass *job_class,
                                 const JobClass *old_class, Error *error)
{
    OptionalAmount most = limits->most[LIMIT_SUBMITTED_JOBS];
    if (!most.given || !applies_to(limits, job_class) ||
        (old_class != NULL && applies_to(limits, old_class))) {
        return true;
    }
    const LimitCounter *counter = find_counter(limits, user);
    int64_t used = counter != NULL ? counter->used.of[LIMIT_SUBMITTED_JOBS] : 0;
    return used < most.value || FAIL(error, ERROR_RESOURCE_EXHAUSTED,
                                     "the limit submitted-jobs of %s is %" PRId64 ", with %" PRId64
                                     " pending or running; submit it when some have ended",
                                     limit_scope_describe(&limits->scope).text, most.value, used);
}

bool limit_check_submission(const Site *site, const ShareNode *project, const char *user,
                            const JobClass *job_class, const JobClass *old_class, Error *error)
{
    if (site->limits.count == 0) {
        return true;
    }
    const ShareNode *membership =
        project != NULL ? name_find_present(&project->members, user) : NULL;
    bool is_allowed = true;
    for (size_t i = 0; membership != NULL && is_allowed && i < membership->applied_limits->count;
         i++) {
        const Limits *limits = membership->applied_limits->items[i].limits;
        is_allowed = check_submitted_jobs(limits, user, job_class, old_class, error);
    }
    /* A membership that the job is about to create has no list of applied limits yet. */
    for (size_t i = 0; membership == NULL && is_allowed && i < site->limits.count; i++) {
        const Limits *limits = site->limits.items[i];
        is_allowed = !limit_scope_covers(&limits->scope, project, user) ||
                     check_submitted_jobs(limits, user, job_class, old_class, error);
    }
    return is_allowed;
}

/* Which limits apply to a membership */

static LimitCounter *ensure_counter(Site *site, Limits *limits, const char *user)
{
    LimitCounter *counter = find_counter(limits, user);
    if (counter == NULL) {
        const char *key = limits->scope.each_user ? user : "";
        size_t key_size = strlen(key) + 1;
        counter = memory_new(1, sizeof(*counter) + key_size);
        memcpy(counter->user, key, key_size);
        counter->number = site->queues->counter_count++;
        HASH_ADD_STR(limits->counters, user, counter);
    }
    return counter;
}

/* The list stays in order of id, so that a blocked job names the same limit after a restart. */
static void apply_to_membership(Site *site, Limits *limits, ShareNode *membership)
{
    if (!limit_scope_covers(&limits->scope, membership->parent, membership->entity.name)) {
        return;
    }
    AppliedLimits entry = {limits, ensure_counter(site, limits, membership->entity.name)};
    ARRAY_PUSH(*membership->applied_limits, entry);
}

void limits_apply_to_tree(Site *site, ShareNode *node)
{
    for (size_t i = 0; site->limits.count > 0 && i < node->children.count; i++) {
        limits_apply_to_tree(site, node->children.items[i]);
    }
    node->applied_limits->count = 0;
    for (size_t i = 0; !share_node_is_project(node) && i < site->limits.count; i++) {
        apply_to_membership(site, site->limits.items[i], node);
    }
}

void limits_apply_new(Site *site, Limits *limits)
{
    for (size_t i = 0; i < site->share_nodes.all.count; i++) {
        ShareNode *node = (ShareNode *)site->share_nodes.all.items[i];
        if (!share_node_is_project(node)) {
            apply_to_membership(site, limits, node);
        }
    }
    REGISTRY_FOREACH(const Cluster, cluster, &site->clusters) {
        for (const Job *job = cluster->jobs.first; job != NULL; job = job->next) {
            const AppliedLimitsList *applied = job->membership->applied_limits;
            if (applied->count > 0 && applied->items[applied->count - 1].limits == limits) {
                applied_limits_count_job(&applied->items[applied->count - 1], job, 1);
            }
        }
    }
}

void limits_free_counters(Limits *limits)
{
    LimitCounter *counter = limits->counters;
    HASH_CLEAR(hh, limits->counters);
    while (counter != NULL) {
        LimitCounter *next = counter->hh.next;
        free(counter);
        counter = next;
    }
}

/* What blocks a job */

static int64_t shorter_limit(int64_t a, int64_t b)
{
    return a == 0 || b == 0 ? amount_max(a, b) : amount_min(a, b);
}

int64_t job_longest_limit(const Job *job)
{
    int64_t of_site = shorter_limit(job->job_class->spec.max_time, job->partition->spec.max_time);
    return shorter_limit(of_site, least_time_limit(job));
}

int64_t job_effective_limit(const Job *job)
{
    if (job->has_own_limit) {
        return job->shape.time_limit;
    }
    int64_t longest = job_longest_limit(job);
    return longest > 0 ? longest : SECONDS_PER_YEAR;
}

static RequestFit fit_when_idle(const Job *job)
{
    const ResourceRequest *request =
        resource_request_of(job->partition, &job->shape.size, job->requirements);
    RequestFit fit = request != NULL ? request->fit : FITS_AVAILABLE;
    if (fit == FITS_NEVER || partition_has_nodes(job->partition)) {
        return fit;
    }
    Resources available = partition_available(job->partition);
    if (resources_fit(&job->shape.size, &available)) {
        return fit;
    }
    Resources configured = partition_configured(job->partition);
    return resources_fit(&job->shape.size, &configured) ? FITS_CONFIGURED : FITS_NEVER;
}

/* Reasons that need someone to act are named before those that end as time passes. */
Reason job_blocking_reason(const Job *job, int64_t now)
{
    if (job->held) {
        return REASON_HELD;
    }
    Reason by_limits = limit_check_job(job, now).reason;
    if (by_limits != REASON_NONE) {
        return by_limits;
    }
    int64_t longest = job_longest_limit(job);
    if (longest > 0 && job_effective_limit(job) > longest) {
        return REASON_TIME_LIMIT;
    }
    RequestFit fit = fit_when_idle(job);
    if (fit != FITS_AVAILABLE) {
        return fit == FITS_CONFIGURED ? REASON_UNAVAILABLE : REASON_TOO_LARGE;
    }
    const Domain *domain = job->partition->domain;
    if (domain->settings.when_exhausted == EXHAUSTED_BLOCK &&
        exhaustion_applies(job->membership, domain)) {
        return REASON_EXHAUSTED;
    }
    if (job->manager_wait != NULL) {
        return REASON_MANAGER;
    }
    return job->not_before > now ? REASON_NOT_BEFORE : REASON_NONE;
}
