#include "client/bridges/core/checklist.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "client/bridges/core/site.h"
#include "client/bridges/core/unbilled.h"

void checklist_print(Checklist *checklist, Verdict verdict, const char *format, ...)
{
    static const char *const words[] = {"ok", "advice", "change"};
    checklist->changes += verdict == VERDICT_CHANGE;
    printf("%-7s ", words[verdict]);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static bool read_auto_create(DaemonClient *daemon, bool *is_on, Error *error)
{
    Fairshare__V1__ListSettingsResponse *list = DAEMON_ASK(daemon, list_settings, error);
    if (list == NULL) {
        return false;
    }
    for (size_t i = 0; i < list->n_settings; i++) {
        if (strcmp(list->settings[i]->key, "tree.auto_create") == 0) {
            *is_on = strcmp(list->settings[i]->value, "true") == 0;
        }
    }
    return true;
}

/* If the bridge has no right to add partitions, they must exist already. */
static bool check_partitions_exist(Checklist *checklist, DaemonClient *daemon, const Layout *layout,
                                   Error *error)
{
    PartitionList *list = DAEMON_ASK(daemon, list_partitions, error);
    if (list == NULL) {
        return false;
    }
    const char *cluster = daemon_cluster(daemon);
    Arena arena = {0};
    ARRAY_FOREACH(const NodePool, pool, layout->pools) {
        const char *name = site_name_missing_partition(&arena, list, cluster, layout, pool);
        if (name != NULL) {
            checklist_print(
                checklist, VERDICT_CHANGE,
                "fairshared lacks a partition; have tree.auto_create set, or an "
                "administrator run: fsctl partition add %s --cluster %s --cores %" PRId64,
                name, cluster, pool->capacity.cores);
        }
    }
    arena_free(&arena);
    return true;
}

/* `cluster` is empty for a role that is not tied to a cluster. */
static bool has_role(const Fairshare__V1__GetCallerResponse *caller, Fairshare__V1__Role role,
                     const char *cluster)
{
    for (size_t i = 0; i < caller->n_grants; i++) {
        if (caller->grants[i]->role == role && strcmp(caller->grants[i]->cluster, cluster) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_rights(Checklist *checklist, DaemonClient *daemon, const Layout *layout,
                         Error *error)
{
    Fairshare__V1__GetCallerResponse *caller = DAEMON_ASK(daemon, get_caller, error);
    if (caller == NULL) {
        return false;
    }
    bool may_add = has_role(caller, FAIRSHARE__V1__ROLE__ROLE_ADMINISTRATOR, "");
    if (may_add ||
        has_role(caller, FAIRSHARE__V1__ROLE__ROLE_RESOURCE_MANAGER, daemon_cluster(daemon))) {
        checklist_print(checklist, VERDICT_FINE,
                        "the bridge is known as %s, who may report its jobs", caller->name);
    } else {
        checklist_print(
            checklist, VERDICT_CHANGE,
            "the bridge may not report its jobs; have an administrator run: fsctl role grant "
            "resource-manager %s --cluster %s",
            caller->name, daemon_cluster(daemon));
    }
    if (!may_add && !read_auto_create(daemon, &may_add, error)) {
        return false;
    }
    if (!may_add) {
        checklist_print(
            checklist, VERDICT_ADVICE,
            "the bridge may not add accounts, users or PARTITION/QOS classes, and jobs of "
            "those that fairshared lacks are refused; have tree.auto_create = true set for the "
            "daemon");
    }
    return may_add || check_partitions_exist(checklist, daemon, layout, error);
}

void checklist_check_daemon(Checklist *checklist, const BridgeOptions *options,
                            const Source *source)
{
    const Layout *layout = source->layout;
    Error error;
    DaemonClient *daemon = daemon_open(options->address, options->cluster, options->patience);
    bool is_chosen = daemon_choose_cluster(daemon, source, &error);
    if (is_chosen) {
        checklist_print(checklist, VERDICT_FINE, "%s's cluster '%s' is '%s' in fairshared",
                        source->manager_name, layout->cluster, daemon_cluster(daemon));
    }
    if (!is_chosen || !check_rights(checklist, daemon, layout, &error)) {
        checklist_print(checklist, VERDICT_CHANGE, "%s", error.message);
    }
    daemon_close(daemon);
}

void checklist_check_unbilled(Checklist *checklist, const BridgeOptions *options)
{
    Error error;
    Unbilled unbilled = {0};
    if (!unbilled_load(&unbilled, options->state_directory, &error)) {
        checklist_print(checklist, VERDICT_ADVICE, "%s", error.message);
    } else if (unbilled.runs.jobs.count > 0) {
        checklist_print(checklist, VERDICT_ADVICE, "%s; mend the cause that the bridge's log names",
                        unbilled_describe(&unbilled).text);
    }
    job_list_free(&unbilled.runs);
}

bool checklist_finish(const Checklist *checklist, Error *error)
{
    return checklist->changes == 0 ||
           FAIL(error, ERROR_FAILED_PRECONDITION, "make the changes above first");
}
