#include "daemon/standby/group.h"

#include "daemon/daemon.h"
#include "daemon/standby/apply.h"
#include "daemon/standby/leader.h"
#include "daemon/standby/standby.h"

bool group_check_needs(const GroupSettings *settings, Error *error)
{
    return settings->endpoint_count == 0 ||
           (checksum_check_supported(error) && etcd_check_files(settings, error));
}

bool group_start(Daemon *daemon, Error *error)
{
    Store *store = daemon->store;
    if (daemon->host.group.endpoint_count == 0) {
        return store_journal_mark(store)->group_id == 0 ||
               FAIL(error, ERROR_FAILED_PRECONDITION,
                    "%s is the database of a member of a group; set etcd.endpoints, or make it a "
                    "single daemon's with fairshared --leave-group",
                    store_path(store));
    }
    Group *group = memory_new(1, sizeof(*group));
    daemon->group = group;
    group->daemon = daemon;
    group->config = config_copy(&daemon->configured);
    HostSettings host;
    config_resolve(&group->config, &host, error);
    group->settings = host.group;
    group->rules = units_format("version %s%s", FAIRSHARED_VERSION,
                                daemon->clock.is_manual ? " with a manual clock" : "");
    group->journal = (Journal){etcd_open(&group->settings), .settings = &group->settings};
    group->state = MEMBER_STANDBY;
    recorder_init(&group->recorder);
    store_track_checksum(store);
    snapshot_fetcher_clear(group);
    group->lease = lease_start(&group->settings, daemon->loop, error);
    if (group->lease == NULL || !etcd_watcher_start(group, error)) {
        return false;
    }
    notice_review(group);
    return true;
}

/* The lease goes last, since a fetcher's thread may drop it. */
void group_stop(Group *group)
{
    if (group == NULL) {
        return;
    }
    connections_set_not_leading(group->daemon->connections, NULL);
    snapshot_fetcher_free(&group->fetcher);
    snapshot_sender_free(&group->sender);
    etcd_watcher_stop(&group->watcher);
    lease_stop(group->lease);
    etcd_close(group->journal.etcd);
    recorder_free(&group->recorder);
    config_clear(&group->config);
    free(group);
}

bool group_store_mark(Group *group, JournalMark mark, Error *error)
{
    Daemon *daemon = group->daemon;
    if (!batch_check_writable(&daemon->batch, error)) {
        return false;
    }
    store_begin(daemon->store);
    journal_end_batch(daemon);
    *store_journal_mark(daemon->store) = mark;
    journal_mark_save(store_database(daemon->store), &mark);
    return batch_store(daemon) || batch_check_writable(&daemon->batch, error);
}

static bool has_all_writes(const JournalMark *mark, const Head *head)
{
    return head == NULL || (mark->group_id == head->group_id && mark->position == head->position &&
                            !mark->has_other_past);
}

void group_review(Group *group)
{
    const View *view = group->watcher.view;
    if (group_leads(group)) {
        leader_review(group, view);
    } else {
        standby_review(group, view);
    }
    bool leads = group_leads(group);
    if (leads || has_all_writes(store_journal_mark(group->daemon->store), view->head)) {
        group->current_ms = clock_monotonic_ms();
    }
    snapshot_sender_review(group, leads ? view->snapshot_request : NULL);
    snapshot_fetcher_review(group,
                            !leads && group->state == MEMBER_COPYING && view->leader != NULL);
}

bool group_has_quorum(const Group *group)
{
    const EtcdWatcher *watcher = &group->watcher;
    return watcher->failure.code == ERROR_NONE ||
           (watcher->failure.code == ERROR_UNAVAILABLE &&
            clock_monotonic_ms() - watcher->view_ms < group->settings.lease_time * 1000);
}

bool group_is_current(const Group *group)
{
    return group_leads(group) ||
           (group->current_ms != 0 &&
            clock_monotonic_ms() - group->current_ms < group->settings.lease_time * 1000);
}

bool group_check_leads(const Group *group, Error *error)
{
    return group_leads(group) || FAIL(error, ERROR_UNAVAILABLE, "this is for the leader, but %s",
                                      group->notice.reason.message);
}
