#include "lib/engine/queue/limit_check.h"

#include <inttypes.h>

#include "lib/engine/ledger/ledger_private.h"
#include "lib/engine/queue/queue.h"

static bool applies_to(const Limits *limits, const JobClass *job_class)
{
    return limits->scope.job_class == NULL || limits->scope.job_class == job_class;
}

/* What a job that holds that much adds to the totals. */
static LimitTotals running_totals_of(const Resources *held)
{
    return (LimitTotals){{[LIMIT_RUNNING_JOBS] = 1,
                          [LIMIT_CORES] = held->of[RESOURCE_CORES],
                          [LIMIT_GPUS] = held->of[RESOURCE_GPUS]}};
}

/* It borrows `named`. */
static ResourceSet asked_by(const Job *job)
{
    return (ResourceSet){job->shape.size, requirements_or_none(job->requirements)->resources};
}

/* What a pending job would hold. The caller frees `named`. */
static ResourceSet held_on(const Job *job, const Placement *placement)
{
    ResourceSet held = placement != NULL ? placement_total(placement) : (ResourceSet){0};
    held.size = held.size.of[RESOURCE_NODES] > 0 ? held.size : job->shape.size;
    return held;
}

static void add_held(ResourceSet *sum, const ResourceSet *term, int64_t sign)
{
    resources_add(&sum->size, &term->size, sign);
    resource_list_add_all(&sum->named, &term->named, sign);
}

static void add_totals(LimitTotals *sum, LimitTotals term, int64_t sign)
{
    for (int kind = 0; kind < LIMIT_KINDS_ON_TOTALS; kind++) {
        sum->of[kind] += sign * term.of[kind];
    }
}

void applied_limits_count_job(const AppliedLimits *entry, const Job *job, int64_t sign)
{
    if (!applies_to(entry->limits, job->job_class)) {
        return;
    }
    entry->counter->used.of[LIMIT_SUBMITTED_JOBS] += sign;
    if (job_is_started(job)) {
        ResourceSet held = held_on(job, job->run->placement);
        held.size = job_held_resources(job);
        add_totals(&entry->counter->used, running_totals_of(&held.size), sign);
        add_held(&entry->counter->held, &held, sign);
        resource_list_free(&held.named);
    }
}

static LimitCheck over_limit(const Limits *limits, LimitKind kind, int64_t used, int64_t asked)
{
    return (LimitCheck){REASON_LIMIT,  limits, kind, used, .most = limits->most[kind].value,
                        .asked = asked};
}

/* `kind` is LIMIT_RESOURCE or LIMIT_JOB_RESOURCE. */
static LimitCheck check_named(const Limits *limits, LimitKind kind, const NamedAmount *most,
                              int64_t used, int64_t asked)
{
    if (asked <= amount_max(most->amount - used, 0)) {
        return (LimitCheck){0};
    }
    return (LimitCheck){REASON_LIMIT, limits, kind, used, most->name, most->amount, .asked = asked};
}

static LimitCheck check_job_size(const Limits *limits, const ResourceSet *set)
{
    for (LimitKind kind = LIMIT_JOB_CORES; kind < LIMIT_JOB_TIME; kind++) {
        int64_t asked = set->size.of[kind - LIMIT_JOB_CORES];
        if (limits->most[kind].given && asked > limits->most[kind].value) {
            return over_limit(limits, kind, 0, asked);
        }
    }
    ARRAY_FOREACH(const NamedAmount, most, limits->named[NAMED_ON_JOB]) {
        LimitCheck check =
            check_named(limits, LIMIT_JOB_RESOURCE, most, 0, resource_set_total(set, most->name));
        if (check.reason != REASON_NONE) {
            return check;
        }
    }
    return (LimitCheck){0};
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
    ResourceSet asked = asked_by(job);
    LimitCheck check = check_job_size(limits, &asked);
    OptionalAmount longest = limits->most[LIMIT_JOB_TIME];
    if (check.reason == REASON_NONE && longest.given && job_effective_limit(job) > longest.value) {
        return over_limit(limits, LIMIT_JOB_TIME, 0, job_effective_limit(job));
    }
    return check;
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
    int64_t in_plan = planned != NULL ? planned->items[entry->counter->number].totals.of[kind] : 0;
    return entry->counter->used.of[kind] + in_plan;
}

/* What the limit still allows. It is negative if the limit was lowered below what is running. */
static int64_t headroom_of(const AppliedLimits *entry, const PlannedTotals *planned, LimitKind kind)
{
    OptionalAmount most = entry->limits->most[kind];
    return most.given ? most.value - used_of(entry, planned, kind) : INT64_MAX;
}

static int64_t held_of(const AppliedLimits *entry, const PlannedTotals *planned, const char *name)
{
    int64_t in_plan = planned != NULL
                          ? resource_set_total(&planned->items[entry->counter->number].held, name)
                          : 0;
    return resource_set_total(&entry->counter->held, name) + in_plan;
}

static LimitCheck check_totals(const AppliedLimits *entry, const PlannedTotals *planned,
                               const ResourceSet *set)
{
    LimitTotals needed = running_totals_of(&set->size);
    for (LimitKind kind = LIMIT_RUNNING_JOBS; kind < LIMIT_KINDS_ON_TOTALS; kind++) {
        if (needed.of[kind] > amount_max(headroom_of(entry, planned, kind), 0)) {
            return over_limit(entry->limits, kind, used_of(entry, planned, kind), needed.of[kind]);
        }
    }
    ARRAY_FOREACH(const NamedAmount, most, entry->limits->named[NAMED_ON_TOTAL]) {
        LimitCheck check =
            check_named(entry->limits, LIMIT_RESOURCE, most, held_of(entry, planned, most->name),
                        resource_set_total(set, most->name));
        if (check.reason != REASON_NONE) {
            return check;
        }
    }
    return (LimitCheck){0};
}

/* Each node's part is rounded up. That must not put a job over a limit that it asks for exactly, so
 * only whole nodes count beyond the totals that were asked. */
static LimitCheck check_placed_size(const Limits *limits, const Job *job, const ResourceSet *held)
{
    ResourceSet asked = asked_by(job);
    if (requirements_or_none(job->requirements)->exclusive) {
        return check_job_size(limits, held);
    }
    ResourceSet counted = {asked.size, {0}};
    counted.size.of[RESOURCE_NODES] = held->size.of[RESOURCE_NODES];
    ARRAY_FOREACH(const NamedAmount, item, held->named) {
        Sentence resource = sentence_format("%.*s", (int)strcspn(item->name, ":"), item->name);
        int64_t left = resource_set_total(&asked, resource.text) -
                       resource_list_total(&counted.named, resource.text);
        resource_list_add(&counted.named, item->name, amount_min(item->amount, left));
    }
    LimitCheck check = check_job_size(limits, &counted);
    resource_list_free(&counted.named);
    return check;
}

LimitCheck limit_check_start(const Job *job, const Placement *placement,
                             const PlannedTotals *planned)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    LimitCheck check = {0};
    if (applied->count == 0) {
        return check;
    }
    ResourceSet set = placement != NULL ? held_on(job, placement) : asked_by(job);
    for (size_t i = 0; check.reason == REASON_NONE && i < applied->count; i++) {
        const AppliedLimits *entry = &applied->items[i];
        if (!applies_to(entry->limits, job->job_class)) {
            continue;
        }
        check = placement != NULL ? check_placed_size(entry->limits, job, &set) : check;
        check = check.reason == REASON_NONE ? check_totals(entry, planned, &set) : check;
    }
    if (placement != NULL) {
        check.is_placed = check.reason != REASON_NONE;
        resource_list_free(&set.named);
    }
    return check;
}

LimitCheck limit_check_named(const Job *job, const PlannedTotals *planned, const char *name,
                             int64_t amount)
{
    LimitCheck tightest = {0};
    ARRAY_FOREACH(const AppliedLimits, entry, *job->membership->applied_limits) {
        for (int i = 0; i < NAMED_LIST_COUNT && applies_to(entry->limits, job->job_class); i++) {
            ARRAY_FOREACH(const NamedAmount, most, entry->limits->named[i]) {
                if (strcmp(most->name, name) != 0) {
                    continue;
                }
                int64_t used = i == NAMED_ON_TOTAL ? held_of(entry, planned, name) : 0;
                LimitCheck check =
                    check_named(entry->limits, (LimitKind)(LIMIT_RESOURCE + i), most, used, amount);
                bool is_tighter = tightest.reason == REASON_NONE ||
                                  check.most - used < tightest.most - tightest.used;
                tightest = check.reason != REASON_NONE && is_tighter ? check : tightest;
            }
        }
    }
    return tightest;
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
            ARRAY_FOREACH(const NamedAmount, most, entry->limits->named[NAMED_ON_TOTAL]) {
                Resource common = resource_name_common(most->name);
                if (common != RESOURCE_COUNT) {
                    headroom.of[common] = most->amount - held_of(entry, planned, most->name);
                }
            }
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

static void planned_totals_clear(PlannedTotals *planned)
{
    ARRAY_FOREACH(PlannedCount, count, *planned) {
        if (count->held.named.items != NULL) {
            resource_list_free(&count->held.named);
        }
    }
    ARRAY_FOREACH(OfferedTypes, offered, planned->offered) {
        resource_list_free(&offered->types);
    }
    planned->count = 0;
    planned->offered.count = 0;
}

void planned_totals_begin(PlannedTotals *planned, const Site *site)
{
    for (planned_totals_clear(planned); planned->count < site->queues->counter_count;) {
        ARRAY_PUSH(*planned, (PlannedCount){0});
    }
}

void planned_totals_add_start(PlannedTotals *planned, const Job *job, const Placement *placement)
{
    const AppliedLimitsList *applied = job->membership->applied_limits;
    if (applied->count == 0) {
        return;
    }
    ResourceSet held = held_on(job, placement);
    ARRAY_FOREACH(const AppliedLimits, entry, *applied) {
        if (applies_to(entry->limits, job->job_class)) {
            PlannedCount *count = &planned->items[entry->counter->number];
            add_totals(&count->totals, running_totals_of(&held.size), 1);
            if (entry->limits->named[NAMED_ON_TOTAL].count > 0) {
                add_held(&count->held, &held, 1);
            }
        }
    }
    resource_list_free(&held.named);
}

void planned_totals_free(PlannedTotals *planned)
{
    planned_totals_clear(planned);
    ARRAY_FREE(planned->offered);
    ARRAY_FREE(*planned);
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
        resource_list_free(&counter->held.named);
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
