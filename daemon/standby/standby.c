#include "daemon/standby/standby.h"

#include "daemon/auth/sign_in.h"
#include "daemon/backup/rescue.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/standby/apply.h"
#include "daemon/standby/leader.h"
#include "daemon/standby/old_databases.h"
#include "daemon/store/store.h"

enum {
    DEFERENCE_MS = 3000 /* to a member that has a better claim to the lead */
};

#define REMEDY_OTHER_DATABASE                                                                      \
    "stop it and move the database away to have it copy the leader's, or keep this one with "      \
    "fsctl group create --replace"

/* For good: once the journal is trimmed, the member would only seem to be far behind. */
static void note_other_past(Group *group)
{
    JournalMark mark = *store_journal_mark(group->daemon->store);
    Error unused;
    if (!mark.has_other_past) {
        mark.has_other_past = true;
        group_store_mark(group, mark, &unused);
    }
}

static bool is_past_head(const JournalMark *mark, const Head *head)
{
    return head != NULL && mark->group_id == head->group_id &&
           (mark->position > head->position ||
            (mark->position == head->position && mark->checksum != head->checksum));
}

static const Member *find_member_ahead(const View *view)
{
    for (size_t i = 0; i < view->member_count; i++) {
        const Presence *presence = view->members[i];
        if (presence->group_id == view->head->group_id &&
            presence->position > view->head->position) {
            return presence->member;
        }
    }
    return NULL;
}

static bool check_fit(const Group *group, const View *view, Error *problem)
{
    const Daemon *daemon = group->daemon;
    const JournalMark *mark = store_journal_mark(daemon->store);
    const Head *head = view->head;
    if (head == NULL) {
        return FAIL(problem, ERROR_FAILED_PRECONDITION,
                    "etcd has no group at %s; run fsctl group create with the member whose "
                    "database is to be kept",
                    group->settings.prefix);
    }
    if (mark->group_id != head->group_id && daemon->sequence > 0) {
        return FAIL(problem, ERROR_FAILED_PRECONDITION,
                    "its database is not this group's; " REMEDY_OTHER_DATABASE);
    }
    if (mark->has_other_past) {
        return FAIL(problem, ERROR_FAILED_PRECONDITION,
                    "its database has writes that are not in the journal, as when etcd was "
                    "restored from a backup; " REMEDY_OTHER_DATABASE);
    }
    if (view->leader != NULL && strcmp(view->leader->rules, group->rules.text) != 0) {
        return FAIL(problem, ERROR_FAILED_PRECONDITION,
                    "it is %s, and the leader is %s; run the same on both", group->rules.text,
                    view->leader->rules);
    }
    const Member *ahead = view->leader == NULL ? find_member_ahead(view) : NULL;
    if (ahead != NULL && strcmp(ahead->name, group->settings.member) != 0) {
        return FAIL(problem, ERROR_FAILED_PRECONDITION,
                    "%s has writes that the journal lacks, and a takeover would lose them; see to "
                    "that member",
                    ahead->name);
    }
    return batch_check_writable(&daemon->batch, problem);
}

static void note_divergence(Group *group)
{
    group->divergences++;
    error_set(&group->divergence, ERROR_INTERNAL,
              "at %s the journal gave other results on it than on the leader, and they were "
              "dropped; give both the same build and time zone data, and restart it",
              units_format_time(time(NULL)).text);
    log_message(LOG_ERR, "%s", group->divergence.message);
}

static void apply_sequel(Group *group, const View *view)
{
    ApplyOutcome outcome = APPLY_DONE;
    if (view->sequel == SEQUEL_BATCHES) {
        outcome = journal_apply(group->daemon, view->batches, group->rules.text);
        clock_watch_resume(group->daemon);
    }
    if (view->sequel == SEQUEL_OTHER || outcome == APPLY_OTHER_PAST) {
        note_other_past(group);
    } else if (view->sequel == SEQUEL_TRIMMED) {
        group->snapshot_reason = "it is further behind than the journal reaches";
    } else if (outcome == APPLY_OTHER_RULES) {
        group->snapshot_reason = "what it lacks was written by another version";
    } else if (outcome == APPLY_DIFFERS) {
        group->snapshot_reason = "the journal gave other results on it than on the leader";
        note_divergence(group);
    }
}

static void judge_state(Group *group, const View *view)
{
    if (is_past_head(store_journal_mark(group->daemon->store), view->head)) {
        note_other_past(group);
    }
    if (!check_fit(group, view, &group->problem)) {
        group->state = MEMBER_UNFIT;
        return;
    }
    bool is_new = store_journal_mark(group->daemon->store)->group_id != view->head->group_id;
    if (!is_new && group->snapshot_reason == NULL) {
        group->state = MEMBER_STANDBY;
        group->problem.code = ERROR_NONE;
        return;
    }
    group->state = MEMBER_COPYING;
    error_set(&group->problem, ERROR_UNAVAILABLE, "%s%s",
              is_new ? "its database is new" : group->snapshot_reason,
              view->leader != NULL ? "" : ", and no member leads to give it a snapshot");
}

/* One of another version would lock out those that ran like the last leader. */
static bool must_defer(const Group *group, const Head *head)
{
    bool has_claim = text_is_given(head->successor)
                         ? strcmp(head->successor, group->settings.member) == 0
                         : strcmp(head->rules, group->rules.text) == 0;
    return !has_claim && clock_monotonic_ms() - group->vacant_since_ms < DEFERENCE_MS;
}

void standby_review(Group *group, const View *view)
{
    rescue_check_files(group->daemon);
    if (view->leader != NULL && view->leader_lease == lease_id(group->lease)) {
        lease_drop(group->lease, view->leader_lease); /* a campaign that came through late */
    }
    judge_state(group, view);
    if (group->state == MEMBER_STANDBY && view->sequel != SEQUEL_NONE) {
        apply_sequel(group, view);
        judge_state(group, view);
    }
    if (view->leader != NULL) {
        group->vacant_since_ms = 0;
    } else if (group->vacant_since_ms == 0) {
        group->vacant_since_ms = clock_monotonic_ms();
    }
    if (group->state == MEMBER_STANDBY && view->leader == NULL &&
        store_journal_mark(group->daemon->store)->position == view->head->position &&
        !must_defer(group, view->head)) {
        leader_campaign(group, view);
    }
}

static bool check_snapshot(const Group *group, Store *snapshot, Error *error)
{
    int64_t sequence = 0;
    Engine *engine = store_load(snapshot, &sequence, error);
    bool loads = engine != NULL;
    engine_free(engine);
    const Head *head = group->watcher.view->head;
    return loads && ((head != NULL && store_journal_mark(snapshot)->group_id == head->group_id) ||
                     FAIL(error, ERROR_UNAVAILABLE, "the group was replaced meanwhile"));
}

/* The member cannot always tell whether it has writes that the group lacks. */
static bool replace_database(Daemon *daemon, const Store *snapshot, Error *error)
{
    rescue_check_files(daemon);
    return batch_check_writable(&daemon->batch, error) &&
           (daemon->sequence == 0 || old_databases_add(daemon->store, daemon->sequence, error)) &&
           store_replace_contents(daemon->store, snapshot, error);
}

/* Tokens may have been revoked in what the member has missed. */
static bool has_token(const Caller *caller, const void *unused)
{
    (void)unused;
    return caller->token_id != 0;
}

bool standby_take_snapshot(Group *group, const char *path, Error *error)
{
    Daemon *daemon = group->daemon;
    if (group_leads(group)) {
        return true;
    }
    supervisor_begin_loading(&daemon->supervisor);
    Store *snapshot = store_open_copy(path, error);
    bool is_taken = snapshot != NULL && check_snapshot(group, snapshot, error) &&
                    replace_database(daemon, snapshot, error);
    store_close(snapshot);
    supervisor_end_loading(&daemon->supervisor);
    if (!is_taken) {
        return false;
    }
    daemon_reload_engine(daemon);
    clock_watch_resume(daemon);
    sign_out_matching(daemon, has_token, NULL);
    log_message(LOG_INFO, "has a snapshot of the leader's database as of write %s",
                units_format_count(daemon->sequence).text);
    group->snapshots++;
    group->snapshot_reason = NULL;
    group->state = MEMBER_STANDBY;
    group->problem.code = ERROR_NONE;
    etcd_watcher_note_change(&group->watcher);
    return true;
}
