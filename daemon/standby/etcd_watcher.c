#include "daemon/standby/etcd_watcher.h"

#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/standby/leader.h"
#include "daemon/standby/members.h"

enum {
    INTERVAL_MS = 100,
    INTERVAL_AFTER_FAILURE_MS = 250,
    TELLING_INTERVAL_MS = 250,
};

typedef struct {
    WorkItem work;
    Group *group; /* of which the thread reads only the settings and the lookout's client */
    int64_t epoch;
    int64_t term;
    OptionalAmount position;
    Arena arena;
    ProtobufCBinaryData presence; /* empty if there is no news */
    int64_t lease_id;

    bool has_told;
    View *view;
    Error failure;
    Upkeep upkeep;
} Round;

static void perform_round(WorkItem *work)
{
    Round *round = (Round *)work;
    const GroupSettings *settings = &round->group->settings;
    Etcd *etcd = round->group->watcher.etcd;
    if (round->presence.len > 0) {
        Txn txn = txn_begin();
        txn_put(&txn, key_of_member(settings).text, round->presence, round->lease_id);
        round->has_told = txn_run_and_discard(&txn, etcd, 0, &round->failure);
    }
    const View *view = round->view = view_read(etcd, settings, round->position, &round->failure);
    if (view != NULL && view->head != NULL && round->term != 0 && view->term == round->term) {
        upkeep_perform(&round->upkeep, etcd, settings, view);
    }
}

static void take_view(Group *group, Round *round)
{
    EtcdWatcher *watcher = &group->watcher;
    watcher->failure.code = ERROR_NONE;
    watcher->view_ms = clock_monotonic_ms();
    if (round->epoch == watcher->epoch) {
        view_free(watcher->view);
        watcher->view = round->view;
        round->view = NULL;
        group_review(group);
    }
}

static int64_t next_interval_ms(const Group *group, int64_t position_before, int64_t epoch_before)
{
    const EtcdWatcher *watcher = &group->watcher;
    if (watcher->failure.code != ERROR_NONE) {
        return INTERVAL_AFTER_FAILURE_MS;
    }
    int64_t position = store_journal_mark(group->daemon->store)->position;
    const Head *head = watcher->view != NULL ? watcher->view->head : NULL;
    bool is_catching_up = !group_leads(group) && position > position_before && head != NULL &&
                          position < head->position;
    return is_catching_up || watcher->epoch != epoch_before ? 0 : INTERVAL_MS;
}

static void conclude_round(Group *group, Round *round)
{
    EtcdWatcher *watcher = &group->watcher;
    batch_commit(group->daemon);
    leader_check_lease(group);
    if (round->has_told) {
        watcher->told = digest_of(round->presence.data, round->presence.len);
        watcher->told_lease = round->lease_id;
        watcher->told_ms = clock_monotonic_ms();
    }
    if (round->upkeep.failure.code != ERROR_NONE && watcher->upkeep.failure.code == ERROR_NONE) {
        log_message(LOG_WARNING, "%s", round->upkeep.failure.message);
    }
    watcher->upkeep = round->upkeep;
    int64_t position = store_journal_mark(group->daemon->store)->position;
    if (round->view != NULL) {
        take_view(group, round);
    } else {
        watcher->failure = round->failure;
    }
    notice_review(group);
    struct timeval delay = clock_interval(next_interval_ms(group, position, round->epoch));
    event_add(watcher->timer, &delay);
}

static void finish_round(WorkItem *work, bool is_wanted)
{
    Round *round = (Round *)work;
    if (is_wanted) {
        conclude_round(round->group, round);
    }
    view_free(round->view);
    arena_free(&round->arena);
    free(round);
}

static void add_news(Round *round)
{
    const EtcdWatcher *watcher = &round->group->watcher;
    bool is_due = round->lease_id != watcher->told_lease ||
                  clock_monotonic_ms() - watcher->told_ms >= TELLING_INTERVAL_MS;
    if (round->lease_id == 0 || !is_due) {
        return;
    }
    const Presence *presence = members_describe_self(round->group, &round->arena);
    ProtobufCBinaryData packed = arena_pack(&round->arena, &presence->base);
    if (round->lease_id != watcher->told_lease ||
        strcmp(digest_of(packed.data, packed.len).text, watcher->told.text) != 0) {
        round->presence = packed;
    }
}

static void begin_round(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Group *group = context;
    batch_commit(group->daemon);
    bool follows = !group_leads(group) && group->state == MEMBER_STANDBY;
    Round *round = memory_new(1, sizeof(*round));
    *round = (Round){
        .work = {perform_round, .finish = finish_round},
        .group = group,
        .epoch = group->watcher.epoch,
        .term = group->journal.term,
        .position = {follows, store_journal_mark(group->daemon->store)->position},
        .lease_id = lease_id(group->lease),
        .upkeep = group->watcher.upkeep,
    };
    add_news(round);
    worker_add(group->watcher.worker, &round->work);
}

bool etcd_watcher_start(Group *group, Error *error)
{
    EtcdWatcher *watcher = &group->watcher;
    watcher->etcd = etcd_open(&group->settings);
    watcher->timer = evtimer_new(group->daemon->loop, begin_round, group);
    watcher->view_ms = clock_monotonic_ms();
    watcher->worker = worker_start(group->daemon->loop, error);
    event_add(watcher->timer, &(struct timeval){0});
    return watcher->worker != NULL;
}

void etcd_watcher_stop(EtcdWatcher *watcher)
{
    worker_stop(watcher->worker);
    etcd_close(watcher->etcd);
    view_free(watcher->view);
    if (watcher->timer != NULL) {
        event_free(watcher->timer);
    }
}

void etcd_watcher_note_change(EtcdWatcher *watcher)
{
    watcher->epoch++;
    watcher->told_ms = 0;
}
