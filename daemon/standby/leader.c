#include "daemon/standby/leader.h"

#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/site_settings.h"
#include "daemon/standby/apply.h"
#include "daemon/standby/members.h"

static Head head_of(const Group *group, const JournalMark *mark)
{
    Head head = FAIRSHARED__HEAD__INIT;
    head.group_id = mark->group_id;
    head.position = mark->position;
    head.checksum = mark->checksum;
    head.sequence = group->daemon->sequence;
    head.term = group->journal.term;
    head.rules = (char *)group->rules.text;
    return head;
}

static bool is_anybody(const Caller *caller, const void *unused)
{
    (void)caller;
    (void)unused;
    return true;
}

static void change_role(Group *group)
{
    group->state = MEMBER_STANDBY;
    group->problem.code = ERROR_NONE;
    group->vacant_since_ms = 0;
    group->successor[0] = '\0';
    connections_disconnect(group->daemon->connections, is_anybody, NULL);
    etcd_watcher_note_change(&group->watcher);
    notice_review(group);
}

static bool take_lead(Group *group, const View *view, int64_t lease, Error *error)
{
    Journal *journal = &group->journal;
    journal->lease_id = lease;
    journal->head_revision = view->head_revision;
    Head head = head_of(group, store_journal_mark(group->daemon->store));
    Arena arena = {0};
    bool has_won = journal_take_lead(journal, &head, members_describe_self(group, &arena), error);
    arena_free(&arena);
    if (has_won) {
        group->takeovers++;
        group->snapshot_reason = NULL;
        engine_apply_rates(group->daemon->engine);
        change_role(group);
    } else if (error->code != ERROR_ALREADY_EXISTS) {
        lease_drop(group->lease, lease); /* it may have won without hearing of it */
    }
    return has_won;
}

void leader_campaign(Group *group, const View *view)
{
    int64_t lease = lease_id(group->lease);
    Error error;
    if (lease == 0) {
        return;
    }
    if (take_lead(group, view, lease, &error)) {
        leader_follow_up(group);
    } else if (error.code != ERROR_ALREADY_EXISTS) {
        log_message(LOG_WARNING, "cannot take the lead: %s", error.message);
    }
}

static bool check_room_for_group(const Group *group, bool replaces, Error *error)
{
    const View *view = group->watcher.view;
    if (group_leads(group) || view->leader != NULL) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "there is a group already, and %s leads it; to replace it, stop its members "
                    "first",
                    group_leads(group) ? group->settings.member : view->leader->member->name);
    }
    if (view->head != NULL && !replaces) {
        return FAIL(error, ERROR_ALREADY_EXISTS,
                    "etcd has a group with %s writes; start a member that has them, or give "
                    "--replace to lose those that this database lacks",
                    units_format_count(view->head->sequence).text);
    }
    for (size_t i = 0; i < view->member_count; i++) {
        const Member *member = view->members[i]->member;
        if (member->sequence > group->daemon->sequence &&
            strcmp(member->name, group->settings.member) != 0) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "%s has more writes than %s; create the group of its database, or stop it",
                        member->name, group->settings.member);
        }
    }
    return true;
}

/* The mark comes first: a group must not exist without a database that belongs to it. */
bool leader_create_group(Group *group, bool replaces, Error *error)
{
    int64_t lease = lease_id(group->lease);
    if (lease == 0 || group->watcher.view == NULL) {
        return FAIL(error, ERROR_UNAVAILABLE, "no group can be created now: %s",
                    group->notice.reason.message);
    }
    if (!check_room_for_group(group, replaces, error) ||
        !group_store_mark(group, (JournalMark){.group_id = record_new_id()}, error)) {
        return false;
    }
    bool has_won = take_lead(group, group->watcher.view, lease, error);
    group->is_new = has_won || error->code == ERROR_UNAVAILABLE;
    return has_won;
}

bool leader_choose_successor(Group *group, const char *name, Error *error)
{
    if (strcmp(name, group->settings.member) == 0) {
        return true;
    }
    const View *view = group->watcher.view;
    const Member *chosen = NULL;
    for (size_t i = 0; i < view->member_count; i++) {
        const Member *member = view->members[i]->member;
        bool is_fit = member->state == MEMBER_STANDBY &&
                      strcmp(member->name, group->settings.member) != 0 &&
                      (!text_is_given(name) || strcmp(member->name, name) == 0);
        if (is_fit && (chosen == NULL || member->sequence > chosen->sequence)) {
            chosen = member;
        }
    }
    if (chosen != NULL) {
        snprintf(group->successor, sizeof(group->successor), "%s", chosen->name);
        return true;
    }
    if (text_is_given(name) && view_find_member(view, name) == NULL) {
        return FAIL(error, ERROR_NOT_FOUND, "there is no member '%s'; see fsctl group list", name);
    }
    return FAIL(error, ERROR_FAILED_PRECONDITION, "%s can%s take over now; see fsctl group list",
                text_is_given(name) ? name : "no standby", text_is_given(name) ? "not" : "");
}

static void end_term(Group *group)
{
    group->journal.term = 0;
    recorder_clear(&group->recorder);
    change_role(group);
}

static void hand_over(Group *group)
{
    Head head = head_of(group, store_journal_mark(group->daemon->store));
    head.successor = group->successor;
    Error error;
    if (journal_hand_over(&group->journal, &head, &error)) {
        log_message(LOG_INFO, "has handed the lead over to %s", group->successor);
        end_term(group);
    } else {
        leader_step_down(group, error.message);
    }
}

void leader_follow_up(Group *group)
{
    Daemon *daemon = group->daemon;
    batch_commit(daemon);
    if (!group_leads(group)) {
        return;
    }
    Error error;
    if (group->is_new && !site_settings_apply(daemon, &daemon->configured.site, &error)) {
        log_message(LOG_ERR, "the config file's settings were rejected: %s", error.message);
    }
    group->is_new = false;
    if (group_leads(group) && text_is_given(group->successor)) {
        hand_over(group);
    }
}

bool leader_append(Group *group, Error *error)
{
    Daemon *daemon = group->daemon;
    Store *store = daemon->store;
    Fairshared__Batch batch = FAIRSHARED__BATCH__INIT;
    batch.rules = group->rules.text;
    batch.time = engine_now(daemon->engine);
    batch.checksum_before = store_journal_mark(store)->checksum;
    journal_end_batch(daemon);
    batch.checksum = store_journal_mark(store)->checksum;
    ProtobufCBinaryData frame = recorder_seal(&group->recorder, &batch);
    store_journal_mark(store)->position += (int64_t)frame.len;
    journal_mark_save(store_database(store), store_journal_mark(store));
    if (store_database(store)->failed) {
        return true; /* nothing is appended, and the commit says why */
    }
    Head head = head_of(group, store_journal_mark(store));
    int64_t began_us = clock_monotonic_us();
    bool is_appended = journal_append(&group->journal, frame, &head, error);
    histogram_add_since(&group->appends, began_us);
    recorder_clear(&group->recorder);
    if (!is_appended && error->code == ERROR_UNAVAILABLE) {
        group->watcher.failure = *error;
    }
    return is_appended;
}

void leader_step_down(Group *group, const char *reason)
{
    if (group != NULL && group_leads(group)) {
        log_message(LOG_WARNING, "steps down as the leader: %s", reason);
        lease_drop(group->lease, group->journal.lease_id);
        end_term(group);
    }
}

void leader_check_lease(Group *group)
{
    if (group != NULL && lease_id(group->lease) != group->journal.lease_id) {
        leader_step_down(group, "its lease has lapsed");
    }
}

void leader_review(Group *group, const View *view)
{
    if (view->term != group->journal.term || view->head == NULL) {
        leader_step_down(group, "etcd no longer has it as the leader");
    }
}
