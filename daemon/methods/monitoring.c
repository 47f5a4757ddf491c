/* The methods that report on the daemon itself: its status, settings, health and metrics. No label
 * of a metric names a project, a user or a job. */
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/api/service.h"
#include "daemon/methods/handlers.h"
#include "daemon/metrics/metrics.h"
#include "lib/engine/commands/jeopardy.h"
#include "lib/engine/commands/settings.h"
#include "lib/engine/commands/share_tree.h"

enum {
    CERTIFICATE_WARNING_DAYS = 14,
};

/* --- GetStatus and ListSettings --- */

static void add_warning(const Call *call, const char *warning)
{
    Fairshare__V1__GetStatusResponse *status = call->response;
    MESSAGE_APPEND_TEXT(call->arena, status, warnings, warning);
}

static void add_daemon_warnings(const Call *call, const Monitor *monitor)
{
    commit_check_files(monitor->committer);
    const Error *problems[] = {commit_refusal(monitor->committer),
                               clock_watch_warning(monitor->clock_watch),
                               readers_log_warning(monitor->readers), monitor->config_error};
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        if (problems[i]->code != ERROR_NONE) {
            add_warning(call, problems[i]->message);
        }
    }
    int64_t expiry_time = tls_expiry_time(network_tls(monitor->network));
    if (expiry_time != 0 && expiry_time < time(NULL) + CERTIFICATE_WARNING_DAYS * SECONDS_PER_DAY) {
        Sentence warning = sentence_format(
            "the daemon's certificate is valid only until %s; replace it, and reload",
            units_format_time(expiry_time).text);
        add_warning(call, warning.text);
    }
    int64_t lag = engine_now(call->engine) - clock_now(call->clock);
    if (lag > CLOCK_ROUNDING) {
        Sentence warning = sentence_format(
            "the clock is %s behind the daemon's time, which stands still until it catches up",
            units_format_duration(lag).text);
        add_warning(call, warning.text);
    }
}

static void add_site_warnings(const Call *call)
{
    /* Warnings about duplicate names reveal which projects have awards. */
    if (rights_include(&call->rights, ROLE_READER)) {
        NameWarnings duplicates = duplicate_name_warnings(call->engine);
        for (size_t i = 0; i < duplicates.count; i++) {
            add_warning(call, duplicates.items[i].message);
        }
        ARRAY_FREE(duplicates);
    }
    Error warning;
    REGISTRY_FOREACH(Partition, partition, &call->site->partitions) {
        if (partition_is_overfull(partition, &warning)) {
            add_warning(call, warning.message);
        }
    }
    REGISTRY_FOREACH(Domain, domain, &call->site->domains) {
        if (jeopardy_is_overdue(call->engine, domain, &warning)) {
            add_warning(call, warning.message);
        }
    }
}

static void describe_site(Call *call, Fairshare__V1__GetStatusResponse *status)
{
    const Site *site = call->site;
    REGISTRY_FOREACH(Entity, node, &site->share_nodes) {
        status->projects += node->kind == ENTITY_PROJECT;
        status->memberships += node->kind == ENTITY_MEMBERSHIP;
    }
    REGISTRY_FOREACH(Partition, partition, &site->partitions) {
        MESSAGE_APPEND(call->arena, status, partitions,
                       partition_to_message(call->arena, partition));
        status->pending_jobs += partition->jobs.pending;
        status->running_jobs += partition->jobs.running;
    }
    REGISTRY_FOREACH(Cluster, cluster, &site->clusters) {
        Fairshare__V1__Cluster *message = MESSAGE_ADD(call->arena, status, clusters, cluster);
        message->name = cluster->entity.name;
        message->heard_time = cluster->heard_time;
        message->open_sync_id = cluster->sync_open ? cluster->sync_id : 0;
        NodeCounts nodes = cluster_count_nodes(site, cluster);
        message->nodes_up = nodes.up;
        message->nodes_draining = nodes.draining;
        message->nodes_down = nodes.down;
    }
    Fairshare__V1__ListBookingsResponse list = FAIRSHARE__V1__LIST_BOOKINGS_RESPONSE__INIT;
    handle_ListBookings(call, NULL, &list);
    status->bookings = list.bookings;
    status->n_bookings = list.n_bookings;
}

HANDLER_OF(GetStatus, Monitor *monitor)
{
    response->version = FAIRSHARED_VERSION;
    response->time = engine_now(call->engine);
    response->manual_clock = call->clock->is_manual;
    response->sequence = call->sequence;
    describe_site(call, response);
    for (size_t i = 0; i < network_port_count(monitor->network); i++) {
        MESSAGE_APPEND_TEXT(call->arena, response, urls, network_url(monitor->network, i)->text);
    }
    if (monitor->group != NULL) {
        Fairshare__V1__ListMembersResponse members = FAIRSHARE__V1__LIST_MEMBERS_RESPONSE__INIT;
        group_list_members(monitor->group, call->arena, &members);
        response->member = members.answered_by;
        response->leader = members.leader;
        group_add_warnings(monitor->group, &members, call->arena, response);
    }
    add_daemon_warnings(call, monitor);
    add_site_warnings(call);
    return true;
}

HANDLER_OF(ListSettings, Monitor *monitor)
{
    Arena *arena = call->arena;
    for (size_t i = 0; i < CONFIG_SETTING_COUNT; i++) {
        Fairshare__V1__SettingInfo *setting = MESSAGE_ADD(arena, response, settings, setting_info);
        setting->key = arena_copy_text(arena, config_definition(i).key);
        const char *value = i < SETTING_COUNT ? setting_text(&call->site->overrides, NULL, i)
                                              : config_text(monitor->configured, i);
        setting->value = arena_copy_text(arena, value);
        setting->default_value = arena_copy_text(arena, config_definition(i).default_value);
        setting->help = arena_copy_text(arena, config_definition(i).help);
    }
    return true;
}

/* --- GetHealth and GetMetrics --- */

static bool is_writable(const Monitor *monitor)
{
    return commit_check_files(monitor->committer) &&
           commit_refusal(monitor->committer)->code == ERROR_NONE;
}

/* Anybody may ask for the health, so the answer names no file and no member. */
static const char *describe_problem(const Monitor *monitor)
{
    if (!is_writable(monitor)) {
        return store_status(commit_store(monitor->committer))->files != FILES_IN_PLACE
                   ? "the database's files were deleted, moved, replaced or damaged"
                   : "the database cannot be written";
    }
    if (!group_leads(monitor->group)) {
        return "this member does not lead";
    }
    const Error *warning = clock_watch_warning(monitor->clock_watch);
    return warning->code != ERROR_NONE ? warning->message : "";
}

HANDLER_OF(GetHealth, Monitor *monitor)
{
    response->ready = is_writable(monitor) && group_leads(monitor->group);
    response->problem = arena_copy_text(call->arena, describe_problem(monitor));
    return true;
}

static void expose_replies(Exposition *out, const char *method, const ReplyCounts *replies)
{
    for (int code = 0; code < CODE_COUNT; code++) {
        if (replies->by_code[code] > 0) {
            const char *word = code_forms((ErrorCode)code).word;
            expose_sample(out, LABELS("method", method, "code", word), replies->by_code[code]);
        }
    }
}

static void expose_requests(Exposition *out, const MethodTable *methods)
{
    expose_family(out, "fairshared_requests_total", "Requests answered, by method and outcome.");
    for (size_t i = 0; i < methods->rows.count; i++) {
        expose_replies(out, methods->rows.items[i].name, &methods->rows.items[i].replies);
    }
    expose_replies(out, "unknown", &methods->unknown_replies);
}

static void expose_counters(Exposition *out, const Counters *counters)
{
    expose_family(out, "fairshared_events_total", "Job events reported, by outcome.");
    expose_sample(out, LABELS("outcome", "applied"), counters->events_applied);
    expose_sample(out, LABELS("outcome", "unchanged"), counters->events_unchanged);
    expose_sample(out, LABELS("outcome", "refused"), counters->events_refused);
    expose_histogram(out, "fairshared_commit_duration_seconds",
                     "Time to put a batch of writes on disk.", &counters->commits);
    expose_value(out, "fairshared_commit_failures_total", "Batches that could not be put on disk.",
                 counters->failed_commits);
    expose_histogram(out, "fairshared_plan_duration_seconds", "Time to make a partition's plan.",
                     &counters->plans);
}

static void expose_connections(Exposition *out, const Connections *connections,
                               const Monitor *monitor)
{
    HttpCounts http = network_http_counts(monitor->network);
    expose_family(out, "fairshared_connections", "Open connections.");
    expose_sample(out, LABELS("transport", "socket"),
                  connections_counts(connections).open[TRANSPORT_SOCKET]);
    expose_sample(out, LABELS("transport", "tls"),
                  connections_counts(connections).open[TRANSPORT_TLS]);
    expose_sample(out, LABELS("transport", "http"), http.open);
    expose_value(out, "fairshared_connections_refused_total",
                 "Connections turned away at a limit, or for a bad credential.",
                 connections_counts(connections).refused + http.dropped);
    expose_value(out, "fairshared_http_refusals_total",
                 "HTTP requests that were malformed, too large or too slow to reach a method.",
                 http.refused);
}

static void expose_jobs(Exposition *out, const Engine *engine)
{
    expose_family(out, "fairshared_jobs", "Live jobs. Suspended ones count as running.");
    REGISTRY_FOREACH(Partition, at, &engine_site(engine)->partitions) {
        const char *cluster = at->cluster->entity.name;
        const char *name = at->entity.name;
        expose_sample(out, LABELS("cluster", cluster, "partition", name, "state", "pending"),
                      at->jobs.pending);
        expose_sample(out, LABELS("cluster", cluster, "partition", name, "state", "running"),
                      at->jobs.running);
    }
}

static void expose_resource(Exposition *out, const Engine *engine, size_t resource, int64_t unit)
{
    static const char *const measures[] = {"capacity", "available", "in_use"};
    REGISTRY_FOREACH(Partition, at, &engine_site(engine)->partitions) {
        int64_t capacity = at->spec.capacity.of[resource];
        const int64_t amounts[] = {capacity, capacity - at->spec.unavailable.of[resource],
                                   partition_in_use(at).of[resource]};
        for (size_t i = 0; i < COUNT_OF(measures); i++) {
            expose_sample(out,
                          LABELS("cluster", at->cluster->entity.name, "partition", at->entity.name,
                                 "measure", measures[i]),
                          amount_min(amounts[i], INT64_MAX / unit) * unit);
        }
    }
}

static void expose_named(Exposition *out, const Partition *partition)
{
    ResourceList capacity = partition_named_capacity(partition, false);
    ResourceList available = partition_named_capacity(partition, true);
    const struct {
        const char *name;
        const ResourceList *amounts;
    } measures[] = {
        {"capacity", &capacity}, {"available", &available}, {"in_use", &partition->named_in_use}};
    ARRAY_FOREACH(const NamedAmount, item, capacity) {
        for (size_t i = 0; i < COUNT_OF(measures); i++) {
            expose_sample(out,
                          LABELS("cluster", partition->cluster->entity.name, "partition",
                                 partition->entity.name, "resource", item->name, "measure",
                                 measures[i].name),
                          resource_list_get(measures[i].amounts, item->name));
        }
    }
    resource_list_free(&capacity);
    resource_list_free(&available);
}

static void expose_cluster_resources(Exposition *out, const Site *site, const Cluster *cluster)
{
    const char *name = cluster->entity.name;
    ResourceList in_use = cluster_resources_in_use(site, cluster);
    ARRAY_FOREACH(const NamedAmount, item, *pooled_capacity(&cluster->pooled)) {
        expose_sample(out, LABELS("cluster", name, "resource", item->name, "measure", "capacity"),
                      item->amount);
        expose_sample(out, LABELS("cluster", name, "resource", item->name, "measure", "in_use"),
                      resource_list_get(&in_use, item->name));
    }
    resource_list_free(&in_use);
}

static void expose_clusters(Exposition *out, const Site *site)
{
    expose_family(out, "fairshared_cluster_resource",
                  "A resource that belongs to no node, such as a licence.");
    REGISTRY_FOREACH(const Cluster, cluster, &site->clusters) {
        expose_cluster_resources(out, site, cluster);
    }
    expose_family(out, "fairshared_nodes", "A cluster's nodes, by state.");
    REGISTRY_FOREACH(const Cluster, cluster, &site->clusters) {
        NodeCounts nodes = cluster_count_nodes(site, cluster);
        expose_sample(out, LABELS("cluster", cluster->entity.name, "state", "up"), nodes.up);
        expose_sample(out, LABELS("cluster", cluster->entity.name, "state", "draining"),
                      nodes.draining);
        expose_sample(out, LABELS("cluster", cluster->entity.name, "state", "down"), nodes.down);
    }
}

static void expose_resources(Exposition *out, const Engine *engine)
{
    expose_family(out, "fairshared_partition_cores", "A partition's cores.");
    expose_resource(out, engine, RESOURCE_CORES, 1);
    expose_family(out, "fairshared_partition_gpus", "A partition's GPUs.");
    expose_resource(out, engine, RESOURCE_GPUS, 1);
    expose_family(out, "fairshared_partition_nodes", "A partition's whole nodes.");
    expose_resource(out, engine, RESOURCE_NODES, 1);
    expose_family(out, "fairshared_partition_memory_bytes", "A partition's memory.");
    expose_resource(out, engine, RESOURCE_MEMORY, 1 << 20);
    expose_family(out, "fairshared_partition_resource",
                  "A partition's GPU types and other named resources.");
    REGISTRY_FOREACH(const Partition, at, &engine_site(engine)->partitions) {
        expose_named(out, at);
    }
    expose_clusters(out, engine_site(engine));
}

static void expose_site(Exposition *out, const Engine *engine)
{
    expose_value(out, "fairshared_time_seconds", "The daemon's time, which never goes back.",
                 engine_now(engine));
    expose_family(out, "fairshared_cluster_heard_time_seconds",
                  "When the cluster's resource manager last reported, or 0.");
    REGISTRY_FOREACH(Cluster, cluster, &engine_site(engine)->clusters) {
        expose_sample(out, LABELS("cluster", cluster->entity.name), cluster->heard_time);
    }
    expose_family(out, "fairshared_closing_overdue",
                  "1 if a month that ended over three days ago has not been closed.");
    REGISTRY_FOREACH(Domain, domain, &engine_site(engine)->domains) {
        Error unused;
        expose_sample(out, LABELS("domain", domain->entity.name),
                      jeopardy_is_overdue(engine, domain, &unused));
    }
}

/* Uses stat, because opening and closing the file would drop SQLite's locks. */
static int64_t size_of_file(const char *path, const char *suffix)
{
    struct stat status;
    return stat(path_of(path, suffix).text, &status) == 0 ? status.st_size : 0;
}

static int64_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file == NULL) {
        return 0;
    }
    const char *second_field = fgets(line, sizeof(line), file) != NULL ? strchr(line, ' ') : NULL;
    fclose(file);
    return second_field != NULL ? strtoll(second_field, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

static void expose_process(Exposition *out, const Clock *clock, const Monitor *monitor)
{
    const StoreStatus *store = store_status(commit_store(monitor->committer));
    expose_family(out, "fairshared_build_info", "The daemon's version.");
    expose_sample(out, LABELS("version", FAIRSHARED_VERSION), 1);
    expose_value(out, "fairshared_writable", "0 while the database cannot be written.",
                 is_writable(monitor));
    expose_value(out, "fairshared_files_in_place",
                 "0 if the database's files were deleted, moved, replaced or damaged.",
                 store->files == FILES_IN_PLACE);
    expose_value(out, "fairshared_clock_step_seconds",
                 "How far the system's clock is ahead, while it is not believed. Otherwise 0.",
                 clock_read(clock).step);
    expose_value(out, "fairshared_config_accepted", "0 if the latest reload was rejected.",
                 monitor->config_error->code == ERROR_NONE);
    int64_t expiry_time = tls_expiry_time(network_tls(monitor->network));
    if (expiry_time != 0) {
        expose_value(out, "fairshared_certificate_expiry_time_seconds",
                     "When the daemon's certificate expires.", expiry_time);
    }
    expose_value(out, "fairshared_database_bytes", "The size of the database file.",
                 size_of_file(store->path, ""));
    expose_value(out, "fairshared_wal_bytes", "The size of the database's write-ahead log.",
                 size_of_file(store->path, "-wal"));
    expose_value(out, "process_resident_memory_bytes", "The daemon's memory.", resident_bytes());
    expose_value(out, "process_start_time_seconds", "When the daemon started.",
                 monitor->counters->start_time);
}

HANDLER_OF(GetMetrics, Monitor *monitor)
{
    Exposition out = {.arena = call->arena};
    expose_process(&out, call->clock, monitor);
    expose_requests(&out, monitor->methods);
    expose_counters(&out, monitor->counters);
    expose_connections(&out, call->connections, monitor);
    expose_jobs(&out, call->engine);
    expose_resources(&out, call->engine);
    expose_site(&out, call->engine);
    if (monitor->group != NULL) {
        group_expose(monitor->group, &out);
    }
    response->n_lines = out.lines.count;
    response->lines = arena_take_pointers(call->arena, out.lines.items, out.lines.count);
    return true;
}
