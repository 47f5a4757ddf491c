#include "daemon/group/lookout.h"

#include "daemon/base/log.h"
#include "daemon/daemon.h"
#include "daemon/group/leader.h"
#include "daemon/group/members.h"

enum {
    INTERVAL_MS = 100,
    INTERVAL_AFTER_FAILURE_MS = 250,
    TELLING_INTERVAL_MS = 250,
};

typedef struct {
    Chore chore;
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

static void perform_round(Chore *chore)
{
    Round *round = (Round *)chore;
    const GroupSettings *settings = &round->group->settings;
    Etcd *etcd = round->group->lookout.etcd;
    if (round->presence.len > 0) {
        Txn txn = txn_begin();
        txn_put(&txn, key_of_member(settings).text, round->presence, round->lease_id);
        round->has_told = txn_tell(&txn, etcd, 0, &round->failure);
    }
    const View *view = round->view = view_read(etcd, settings, round->position, &round->failure);
    if (view != NULL && view->head != NULL && round->term != 0 && view->term == round->term) {
        upkeep_perform(&round->upkeep, etcd, settings, view);
    }
}

static void take_view(Group *group, Round *round)
{
    Lookout *lookout = &group->lookout;
    lookout->failure.code = ERROR_NONE;
    lookout->view_ms = clock_monotonic_ms();
    if (round->epoch == lookout->epoch) {
        view_free(lookout->view);
        lookout->view = round->view;
        round->view = NULL;
        group_review(group);
    }
}

static int64_t next_interval_ms(const Group *group, int64_t position_before, int64_t epoch_before)
{
    const Lookout *lookout = &group->lookout;
    if (lookout->failure.code != ERROR_NONE) {
        return INTERVAL_AFTER_FAILURE_MS;
    }
    int64_t position = group->daemon->store->mark.position;
    const Head *head = lookout->view != NULL ? lookout->view->head : NULL;
    bool is_catching_up = !group_leads(group) && position > position_before && head != NULL &&
                          position < head->position;
    return is_catching_up || lookout->epoch != epoch_before ? 0 : INTERVAL_MS;
}

static void conclude_round(Group *group, Round *round)
{
    Lookout *lookout = &group->lookout;
    batch_commit(group->daemon);
    leader_check_lease(group);
    if (round->has_told) {
        lookout->told = digest_of(round->presence.data, round->presence.len);
        lookout->told_lease = round->lease_id;
        lookout->told_ms = clock_monotonic_ms();
    }
    if (round->upkeep.failure.code != ERROR_NONE && lookout->upkeep.failure.code == ERROR_NONE) {
        log_message(LOG_WARNING, "%s", round->upkeep.failure.message);
    }
    lookout->upkeep = round->upkeep;
    int64_t position = group->daemon->store->mark.position;
    if (round->view != NULL) {
        take_view(group, round);
    } else {
        lookout->failure = round->failure;
    }
    notice_review(group);
    struct timeval delay = clock_interval(next_interval_ms(group, position, round->epoch));
    event_add(lookout->timer, &delay);
}

static void finish_round(Chore *chore, bool is_wanted)
{
    Round *round = (Round *)chore;
    if (is_wanted) {
        conclude_round(round->group, round);
    }
    view_free(round->view);
    arena_free(&round->arena);
    free(round);
}

static void add_news(Round *round)
{
    const Lookout *lookout = &round->group->lookout;
    bool is_due = round->lease_id != lookout->told_lease ||
                  clock_monotonic_ms() - lookout->told_ms >= TELLING_INTERVAL_MS;
    if (round->lease_id == 0 || !is_due) {
        return;
    }
    const Presence *presence = members_describe_self(round->group, &round->arena);
    ProtobufCBinaryData packed = arena_pack(&round->arena, &presence->base);
    if (round->lease_id != lookout->told_lease ||
        strcmp(digest_of(packed.data, packed.len).text, lookout->told.text) != 0) {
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
        .chore = {perform_round, .finish = finish_round},
        .group = group,
        .epoch = group->lookout.epoch,
        .term = group->journal.term,
        .position = {follows, group->daemon->store->mark.position},
        .lease_id = lease_id(group->lease),
        .upkeep = group->lookout.upkeep,
    };
    add_news(round);
    worker_add(group->lookout.worker, &round->chore);
}

bool lookout_start(Group *group, Error *error)
{
    Lookout *lookout = &group->lookout;
    lookout->etcd = etcd_open(&group->settings);
    lookout->timer = evtimer_new(group->daemon->loop, begin_round, group);
    lookout->view_ms = clock_monotonic_ms();
    lookout->worker = worker_start(group->daemon->loop, error);
    event_add(lookout->timer, &(struct timeval){0});
    return lookout->worker != NULL;
}

void lookout_stop(Lookout *lookout)
{
    worker_stop(lookout->worker);
    etcd_close(lookout->etcd);
    view_free(lookout->view);
    if (lookout->timer != NULL) {
        event_free(lookout->timer);
    }
}

void lookout_note_change(Lookout *lookout)
{
    lookout->epoch++;
    lookout->told_ms = 0;
}
