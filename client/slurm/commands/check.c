#include <inttypes.h>
#include <stdarg.h>

#include "client/slurm/commands.h"
#include "client/slurm/report/pool.h"
#include "client/slurm/report/unbilled.h"
#include "client/slurm/source/controller.h"
#include "client/slurm/source/factor.h"
#include "client/slurm/steer/levels.h"

enum {
    MIN_JOB_AGE_ADVISED = 60,
};

typedef enum {
    VERDICT_FINE,
    VERDICT_ADVICE,
    VERDICT_CHANGE,
} Verdict;

typedef struct {
    const Options *options;
    Layout layout;
    Accounts accounts;
    int changes;
} Check;

__attribute__((format(printf, 3, 4))) static void say(Check *check, Verdict verdict,
                                                      const char *format, ...)
{
    static const char *const words[] = {"ok", "advice", "change"};
    check->changes += verdict == VERDICT_CHANGE;
    printf("%-7s ", words[verdict]);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static bool read_auto_create(Link *link, bool *is_on, Error *error)
{
    Fairshare__V1__ListSettingsRequest request = FAIRSHARE__V1__LIST_SETTINGS_REQUEST__INIT;
    Fairshare__V1__ListSettingsResponse *list = link_ask(link, &request.base, error);
    if (list == NULL) {
        return false;
    }
    for (size_t i = 0; i < list->n_settings; i++) {
        if (strcmp(list->settings[i]->key, "tree.auto_create") == 0) {
            *is_on = strcmp(list->settings[i]->value, "true") == 0;
        }
    }
    fairshare_free(&list->base);
    return true;
}

/* For a bridge that may add nothing. */
static bool check_partitions_exist(Check *check, Link *link, Error *error)
{
    PartitionList *list = link_list_partitions(link, error);
    if (list == NULL) {
        return false;
    }
    Arena arena = {0};
    for (size_t i = 0; i < check->layout.pools.count; i++) {
        const Pool *pool = &check->layout.pools.items[i];
        if (pool_find_partition(link, list, &check->layout, NULL, pool->name) ==
            list->n_partitions) {
            say(check, VERDICT_CHANGE,
                "fairshared lacks a partition; have tree.auto_create set, or an administrator run: "
                "fsctl partition add %s --cluster %s --cores %" PRId64,
                pool_name_partition(&arena, link, list, pool->name), link->cluster,
                pool->capacity.cores);
        }
    }
    arena_free(&arena);
    fairshare_free(&list->base);
    return true;
}

static bool check_rights(Check *check, Link *link, Error *error)
{
    Fairshare__V1__GetCallerResponse *caller = link_get_caller(link, error);
    if (caller == NULL) {
        return false;
    }
    bool may_add = link_caller_has(caller, FAIRSHARE__V1__ROLE__ROLE_ADMINISTRATOR, "");
    if (may_add ||
        link_caller_has(caller, FAIRSHARE__V1__ROLE__ROLE_RESOURCE_MANAGER, link->cluster)) {
        say(check, VERDICT_FINE, "the bridge is known as %s, who may report its jobs",
            caller->name);
    } else {
        say(check, VERDICT_CHANGE,
            "the bridge may not report its jobs; have an administrator run: fsctl role grant "
            "resource-manager %s --cluster %s",
            caller->name, link->cluster);
    }
    fairshare_free(&caller->base);
    if (!may_add && !read_auto_create(link, &may_add, error)) {
        return false;
    }
    if (!may_add) {
        say(check, VERDICT_ADVICE,
            "the bridge may not add accounts, users or PARTITION/QOS classes, and jobs of those "
            "that "
            "fairshared lacks are refused; have tree.auto_create = true set for the daemon");
    }
    return may_add || check_partitions_exist(check, link, error);
}

static void check_daemon(Check *check)
{
    const Options *options = check->options;
    Link link;
    Error error;
    bool is_chosen = link_open(&link, options->socket_path, &error) &&
                     link_choose_cluster(&link, options->cluster, check->layout.cluster, &error);
    if (is_chosen) {
        say(check, VERDICT_FINE, "Slurm's cluster '%s' is '%s' in fairshared",
            check->layout.cluster, link.cluster);
    }
    if (!is_chosen || !check_rights(check, &link, &error)) {
        say(check, VERDICT_CHANGE, "%s", error.message);
    }
    link_close(&link);
}

static void check_unbilled(Check *check)
{
    SlurmJobs runs = {0};
    Error error;
    if (!unbilled_read(check->options->state_directory, &runs, &error)) {
        say(check, VERDICT_ADVICE, "%s", error.message);
    } else if (runs.jobs.count > 0) {
        say(check, VERDICT_ADVICE, "%s; mend the cause that the bridge's log names",
            unbilled_describe(&runs).text);
    }
    slurm_jobs_free(&runs);
}

static void check_accounting(Check *check)
{
    const Layout *layout = &check->layout;
    Error error;
    if (!layout->has_accounting) {
        say(check, VERDICT_ADVICE,
            "jobs that end while the bridge is away are lost after MinJobAge; set "
            "AccountingStorageType=accounting_storage/slurmdbd");
    } else if (!accounting_read_accounts(layout->cluster, &check->accounts, &error)) {
        say(check, VERDICT_CHANGE, "%s; start it, or check AccountingStorageHost", error.message);
    } else {
        say(check, VERDICT_FINE, "accounting has %zu accounts and memberships",
            check->accounts.associations.count);
    }
    if (!layout->enforces_associations) {
        say(check, VERDICT_ADVICE,
            "users can charge any account, or make one up; set "
            "AccountingStorageEnforce=associations");
    }
    if (layout->min_job_age > 0 && layout->min_job_age < MIN_JOB_AGE_ADVISED) {
        say(check, VERDICT_ADVICE,
            "ended jobs vanish after %" PRId64 " s, so a short delay means catching up; set "
            "MinJobAge=%d or more",
            layout->min_job_age, MIN_JOB_AGE_ADVISED);
    }
}

static void check_priorities(Check *check)
{
    Scale scale;
    Error error;
    if (!factor_scale(&check->layout, &check->accounts, &scale, &error)) {
        say(check, VERDICT_CHANGE, "%s", error.message);
        return;
    }
    size_t depth = (size_t)check->options->depth;
    size_t capacity = levels_capacity(scale.levels, depth);
    if (capacity < depth) {
        say(check, VERDICT_ADVICE,
            "the priority weights leave room to steer only the first %zu jobs of a partition; for "
            "%zu, divide every PriorityWeight by %zu",
            capacity, depth, depth / capacity + 1);
    } else {
        say(check, VERDICT_FINE, "the first %zu jobs of each partition can be steered", depth);
    }
}

static void check_pools(Check *check)
{
    const Layout *layout = &check->layout;
    for (size_t i = 0; i < layout->pools.count; i++) {
        const Pool *pool = &layout->pools.items[i];
        say(check, VERDICT_FINE, "partition %s has %" PRId64 " cores and %" PRId64 " GPUs",
            pool->name, pool->capacity.cores, pool->capacity.gpus);
        if (pool->has_several_tiers) {
            say(check, VERDICT_ADVICE,
                "in %s, Slurm puts PriorityTier before any order; make the tiers equal, or give "
                "the classes the same tiers in fairshared",
                pool->name);
        }
        if (pool->capacity.gpus > 0 && layout->has_accounting && !layout->accounts_for_gpus) {
            say(check, VERDICT_ADVICE,
                "accounting leaves out the GPUs of %s; add gres/gpu to AccountingStorageTRES",
                pool->name);
        }
    }
}

static bool check_jobs(Check *check, Error *error)
{
    Snapshot snapshot = {0};
    if (!snapshot_refresh(&snapshot, error)) {
        return false;
    }
    size_t foreign = 0;
    for (size_t i = 0; i < snapshot.list.jobs.count; i++) {
        const SlurmJob *job = &snapshot.list.jobs.items[i];
        foreign += job->phase == PHASE_PENDING && factor_is_foreign(job);
    }
    if (foreign > 0) {
        say(check, VERDICT_ADVICE,
            "%zu pending jobs have a site factor from elsewhere and are not steered; see whether a "
            "job_submit plugin sets it",
            foreign);
    }
    slurm_jobs_free(&snapshot.list);
    return true;
}

bool command_check(const Options *options, Error *error)
{
    Check check = {.options = options};
    if (!layout_read(&check.layout, error)) {
        return false;
    }
    if (!layout_check_visible(&check.layout, error)) {
        say(&check, VERDICT_CHANGE, "%s", error->message);
    } else if (!check.layout.is_privileged) {
        say(&check, VERDICT_ADVICE, "run the bridge as root or SlurmUser, which this user is not");
    }
    check_daemon(&check);
    check_unbilled(&check);
    check_pools(&check);
    check_accounting(&check);
    check_priorities(&check);
    bool is_read = check_jobs(&check, error);
    accounts_free(&check.accounts);
    layout_free(&check.layout);
    return is_read && (check.changes == 0 ||
                       FAIL(error, ERROR_FAILED_PRECONDITION, "make the changes above first"));
}
