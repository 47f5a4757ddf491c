/* Starts and stops a member, and runs its etcd watcher. */
#include "daemon/standby/member.h"

#include "daemon/os/log.h"

/* --- The etcd watcher --- */

enum {
    INTERVAL_MS = 100,
    INTERVAL_AFTER_FAILURE_MS = 250,
    PUBLISHING_INTERVAL_MS = 250,
};

/* One round of the etcd watcher. */
typedef struct Round {
    WorkItem work;
    Group *group; /* the thread reads only its settings and the watcher's client */
    int64_t epoch;
    int64_t term;
    OptionalAmount position;
    Arena arena;
    ProtobufCBinaryData presence; /* empty unless it is to be published */
    int64_t lease_id;

    bool has_published;
    View *view;
    Error failure;
    Compactor compactor;
} Round;

static void perform_round(WorkItem *work)
{
    Round *round = (Round *)work;
    const GroupSettings *settings = &round->group->settings;
    Etcd *etcd = round->group->watcher.etcd;
    if (round->presence.len > 0) {
        Txn txn = txn_begin(settings->prefix);
        txn_put(&txn, key_of_member(settings).text, round->presence, round->lease_id);
        round->has_published = txn_run(&txn, etcd, 0, &round->failure) != NULL;
    }
    const View *view = round->view = view_read(etcd, settings, round->position, &round->failure);
    if (view != NULL && view->head != NULL && round->term != 0 && view->term == round->term) {
        compactor_run(&round->compactor, etcd, settings, view);
    }
}

static bool has_all_writes(const JournalMark *mark, const Head *head)
{
    return head == NULL || (mark->group_id == head->group_id && mark->position == head->position &&
                            !mark->has_other_past);
}

static void take_view(Group *group, Round *round)
{
    EtcdWatcher *watcher = &group->watcher;
    watcher->failure.code = ERROR_NONE;
    watcher->view_ms = clock_monotonic_ms();
    if (round->epoch != watcher->epoch) {
        return;
    }
    view_free(watcher->view);
    const View *view = watcher->view = round->view;
    round->view = NULL;
    if (group_leads(group)) {
        leader_review(group, view);
    } else {
        standby_review(group, view);
    }
    if (group_leads(group) || has_all_writes(group->mark, view->head)) {
        group->current_ms = clock_monotonic_ms();
    }
    snapshots_review(group, view);
}

static int64_t next_interval_ms(const Group *group, int64_t position_before, int64_t epoch_before)
{
    const EtcdWatcher *watcher = &group->watcher;
    if (watcher->failure.code != ERROR_NONE) {
        return INTERVAL_AFTER_FAILURE_MS;
    }
    int64_t position = group->mark->position;
    const Head *head = watcher->view != NULL ? watcher->view->head : NULL;
    bool is_catching_up = !group_leads(group) && position > position_before && head != NULL &&
                          position < head->position;
    return is_catching_up || watcher->epoch != epoch_before ? 0 : INTERVAL_MS;
}

static void free_round(EtcdWatcher *watcher)
{
    if (watcher->round != NULL) {
        view_free(watcher->round->view);
        arena_free(&watcher->round->arena);
        free(watcher->round);
        watcher->round = NULL;
    }
}

static void conclude_round(void *context)
{
    Group *group = context;
    EtcdWatcher *watcher = &group->watcher;
    Round *round = watcher->round;
    leader_check_lease(group);
    if (round->has_published) {
        watcher->published = digest_of(round->presence.data, round->presence.len);
        watcher->published_lease = round->lease_id;
        watcher->published_ms = clock_monotonic_ms();
    }
    if (round->compactor.failure.code != ERROR_NONE &&
        watcher->compactor.failure.code == ERROR_NONE) {
        log_message(LOG_WARNING, "%s", round->compactor.failure.message);
    }
    watcher->compactor = round->compactor;
    int64_t position = group->mark->position;
    if (round->view != NULL) {
        take_view(group, round);
    } else {
        watcher->failure = round->failure;
    }
    members_update_notice(group);
    timer_start(watcher->timer, next_interval_ms(group, position, round->epoch));
    free_round(watcher);
}

static void finish_round(WorkItem *work, bool is_wanted)
{
    Group *group = ((Round *)work)->group;
    if (is_wanted) {
        commit_then(group->committer, conclude_round, group);
    }
}

static void add_presence(Round *round)
{
    const EtcdWatcher *watcher = &round->group->watcher;
    bool is_due = round->lease_id != watcher->published_lease ||
                  clock_monotonic_ms() - watcher->published_ms >= PUBLISHING_INTERVAL_MS;
    if (round->lease_id == 0 || !is_due) {
        return;
    }
    const Presence *presence = members_describe_self(round->group, &round->arena);
    ProtobufCBinaryData packed = arena_pack(&round->arena, &presence->base);
    if (round->lease_id != watcher->published_lease ||
        strcmp(digest_of(packed.data, packed.len).text, watcher->published.text) != 0) {
        round->presence = packed;
    }
}

static void begin_round(void *context)
{
    Group *group = context;
    bool follows = !group_leads(group) && group->state == MEMBER_STANDBY;
    Round *round = memory_new(1, sizeof(*round));
    *round = (Round){
        .work = {perform_round, .finish = finish_round},
        .group = group,
        .epoch = group->watcher.epoch,
        .term = group->journal.term,
        .position = {follows, group->mark->position},
        .lease_id = lease_id(group->lease),
        .compactor = group->watcher.compactor,
    };
    add_presence(round);
    group->watcher.round = round;
    worker_add(group->watcher.worker, &round->work);
}

/* A round waits for the commit, so that it publishes only what is on disk. */
static void on_round_due(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    Group *group = context;
    commit_then(group->committer, begin_round, group);
}

static bool start_watcher(Group *group, Error *error)
{
    EtcdWatcher *watcher = &group->watcher;
    watcher->etcd = etcd_open(&group->settings);
    watcher->timer = evtimer_new(group->loop, on_round_due, group);
    watcher->view_ms = clock_monotonic_ms();
    watcher->worker = worker_start(group->loop, error);
    timer_start(watcher->timer, 0);
    return watcher->worker != NULL;
}

static void stop_watcher(EtcdWatcher *watcher)
{
    worker_stop(watcher->worker);
    free_round(watcher);
    etcd_close(watcher->etcd);
    view_free(watcher->view);
    if (watcher->timer != NULL) {
        event_free(watcher->timer);
    }
}

/* --- The member --- */

bool group_check_needs(const GroupSettings *settings, Error *error)
{
    return settings->endpoint_count == 0 ||
           (checksum_check_supported(error) && etcd_check_files(settings, error));
}

bool group_check_no_member(Store *store, Error *error)
{
    return store_cache(store)->mark.group_id == 0 ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "%s is the database of a member of a group; set etcd.endpoints, or make it a "
                "single daemon's with fairshared --leave-group",
                store_status(store)->path);
}

Group *group_start(GroupSetup setup, Error *error)
{
    Group *group = memory_new(1, sizeof(*group));
    group->parts = setup;
    group->committer = setup.committer;
    group->loop = connections_loop(setup.connections);
    group->store = commit_store(setup.committer);
    group->mark = &store_cache(group->store)->mark;
    group->config = config_copy(setup.configured);
    HostSettings host;
    config_resolve(&group->config, &host, error);
    group->settings = host.group;
    group->rules = units_format("version %s%s", FAIRSHARED_VERSION,
                                setup.has_manual_clock ? " with a manual clock" : "");
    group->journal = (Journal){etcd_open(&group->settings), .settings = &group->settings};
    group->state = MEMBER_STANDBY;
    store_track_checksum(group->store);
    group->lease = lease_start(&group->settings, group->loop, error);
    if (group->lease == NULL || !snapshots_start(group, error) || !leader_start(group, error) ||
        !start_watcher(group, error)) {
        group_stop(group);
        return NULL;
    }
    members_update_notice(group);
    return group;
}

/* The lease goes last, because the thread that fetches a snapshot may drop it. */
void group_stop(Group *group)
{
    if (group == NULL) {
        return;
    }
    connections_set_not_leading(group->parts.connections, NULL);
    leader_stop(group);
    snapshots_stop(group);
    stop_watcher(&group->watcher);
    lease_stop(group->lease);
    etcd_close(group->journal.etcd);
    config_clear(&group->config);
    free(group);
}

bool group_leads(const Group *group)
{
    return group == NULL || group->journal.term != 0;
}

/* Whether the member has had all the group's writes within the time of a lease. */
static bool is_current(const Group *group)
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

/* These calls name no project, user or job, and are needed most when a member is in trouble. */
static bool is_monitoring(const Call *call)
{
    const ProtobufCMessage *request = call->request;
    const ProtobufCMessageDescriptor *type = request->descriptor;
    return type == &fairshare__v1__get_status_request__descriptor ||
           type == &fairshare__v1__get_metrics_request__descriptor ||
           type == &fairshare__v1__list_members_request__descriptor;
}

bool group_check_caller(const Group *group, const Call *call, bool is_for_users)
{
    const Caller *caller = call->rights.caller;
    bool is_revocable =
        caller->token_id != 0 || (!caller->is_owner && call->rights.grants.count > 0);
    if (!is_revocable || is_current(group) || is_monitoring(call)) {
        return true;
    }
    /* Without a quorum there may be no other member to ask. So this member then still shows what
     * every user of the site may see. */
    bool is_public = is_for_users && !call->site->settings.is_private;
    return (is_public && !members_have_quorum(group)) ||
           FAIL(call->error, ERROR_UNAVAILABLE,
                "this member cannot tell whether your token or role still holds, since %s; ask the "
                "leader, or be root on this member's socket",
                group->notice.reason.message);
}
