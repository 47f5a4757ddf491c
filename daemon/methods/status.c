#include "daemon/api/messages.h"
#include "daemon/methods/handlers.h"
#include "lib/engine/commands/jeopardy.h"
#include "lib/engine/commands/share_tree.h"

enum {
    DAEMON_WARNINGS_MAX = 7,
    CERTIFICATE_NOTICE_DAYS = 14,
};

static void list_clusters(const Call *call, Fairshare__V1__GetStatusResponse *status)
{
    const Registry *clusters = &call->site->clusters;
    status->clusters = arena_new(call->arena, clusters->all.count, sizeof(*status->clusters));
    for (size_t i = 0; i < clusters->all.count; i++) {
        const Cluster *cluster = (const Cluster *)clusters->all.items[i];
        if (!cluster->entity.removed) {
            Fairshare__V1__Cluster *message = ARENA_MESSAGE(call->arena, cluster);
            message->name = cluster->entity.name;
            message->heard_time = cluster->heard_time;
            message->open_sync_id = cluster->sync_open ? cluster->sync_id : 0;
            status->clusters[status->n_clusters++] = message;
        }
    }
}

static void list_urls(const Call *call, const Network *network,
                      Fairshare__V1__GetStatusResponse *status)
{

    status->urls = arena_new(call->arena, network_port_count(network), sizeof(*status->urls));
    for (size_t i = 0; i < network_port_count(network); i++) {
        status->urls[status->n_urls++] =
            arena_copy_text(call->arena, network_url(network, i)->text);
    }
}

static void add_warning(const Call *call, const Error *warning)
{
    Fairshare__V1__GetStatusResponse *status = call->response;
    status->warnings[status->n_warnings++] = arena_copy_text(call->arena, warning->message);
}

static void add_daemon_warnings(const Call *call, const Monitor *monitor)
{
    Error warning;
    commit_check_files(monitor->committer);

    const Error *standing[] = {commit_refusal(monitor->committer),
                               clock_watch_warning(monitor->clock_watch),
                               readers_log_warning(monitor->readers), monitor->config_error};
    for (size_t i = 0; i < COUNT_OF(standing); i++) {
        if (standing[i]->code != ERROR_NONE) {
            add_warning(call, standing[i]);
        }
    }
    int64_t expiry_time = tls_expiry_time(network_tls(monitor->network));
    if (expiry_time != 0 && expiry_time < time(NULL) + CERTIFICATE_NOTICE_DAYS * SECONDS_PER_DAY) {
        error_set(&warning, ERROR_NONE,
                  "the daemon's certificate is valid only until %s; replace it, and reload",
                  units_format_time(expiry_time).text);
        add_warning(call, &warning);
    }
    int64_t lag = engine_now(call->engine) - clock_now(call->clock);
    if (lag > CLOCK_ROUNDING) {
        error_set(
            &warning, ERROR_NONE,
            "the clock is %s behind the daemon's time, which stands still until it catches up",
            units_format_duration(lag).text);
        add_warning(call, &warning);
    }
}

static void list_warnings(const Call *call, const Monitor *monitor,
                          Fairshare__V1__GetStatusResponse *status,
                          const Fairshare__V1__ListMembersResponse *group)
{
    const Engine *engine = call->engine;
    /* They say who has an award. */
    bool may_see_twins = rights_include(&call->rights, ROLE_READER);
    NameWarnings twins = may_see_twins ? duplicate_name_warnings(engine) : (NameWarnings){0};
    status->warnings = arena_new(call->arena,
                                 DAEMON_WARNINGS_MAX + group->n_members + status->n_partitions +
                                     engine_site(engine)->domains.all.count + twins.count,
                                 sizeof(char *));
    if (monitor->group != NULL) {
        group_add_warnings(monitor->group, group, call->arena, status);
    }
    add_daemon_warnings(call, monitor);
    for (size_t i = 0; i < twins.count; i++) {
        add_warning(call, &twins.items[i]);
    }
    ARRAY_FREE(twins);
    Error warning;
    for (const Partition *at = partition_next(engine_site(engine), NULL); at;
         at = partition_next(engine_site(engine), at)) {
        if (partition_is_overfull(at, &warning)) {
            add_warning(call, &warning);
        }
    }
    for (size_t i = 0; i < engine_site(engine)->domains.all.count; i++) {
        const Domain *domain = (const Domain *)engine_site(engine)->domains.all.items[i];
        if (!domain->entity.removed && jeopardy_is_overdue(engine, domain, &warning)) {
            add_warning(call, &warning);
        }
    }
}

bool handle_get_status(Call *call, Monitor *monitor)
{
    Fairshare__V1__GetStatusResponse *status = call->response;
    const Engine *engine = call->engine;
    status->version = arena_copy_text(call->arena, FAIRSHARED_VERSION);
    status->time = engine_now(engine);
    status->manual_clock = call->clock->is_manual;
    status->sequence = call->sequence;
    for (size_t i = 0; i < engine_site(engine)->share_nodes.all.count; i++) {
        const Entity *node = engine_site(engine)->share_nodes.all.items[i];
        status->projects += !node->removed && node->kind == ENTITY_PROJECT;
        status->memberships += !node->removed && node->kind == ENTITY_MEMBERSHIP;
    }
    status->partitions = partitions_to_messages(call, &status->n_partitions);
    for (size_t i = 0; i < status->n_partitions; i++) {
        status->pending_jobs += status->partitions[i]->pending_jobs;
        status->running_jobs += status->partitions[i]->running_jobs;
    }
    status->bookings = bookings_to_messages(call, &status->n_bookings);
    list_clusters(call, status);
    list_urls(call, monitor->network, status);
    Fairshare__V1__ListMembersResponse *group = ARENA_MESSAGE(call->arena, list_members_response);
    if (monitor->group != NULL) {
        group_list_members(monitor->group, call->arena, group);
    }
    status->member = group->answered_by;
    status->leader = group->leader;
    list_warnings(call, monitor, status, group);
    return true;
}
