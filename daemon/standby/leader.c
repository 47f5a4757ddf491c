/* A member's time as the leader: taking the lead, giving it up, and appending to the journal. */
#include "daemon/standby/member.h"

#include "daemon/commit/site_settings.h"
#include "daemon/os/log.h"
#include "proto/codec/frame.h"

static Head head_of(const Group *group, const JournalMark *mark)
{
    Head head = FAIRSHARED__HEAD__INIT;
    head.group_id = mark->group_id;
    head.position = mark->position;
    head.checksum = mark->checksum;
    head.sequence = commit_sequence(group->committer);
    head.term = group->journal.term;
    head.rules = (char *)group->rules.text;
    return head;
}

/* --- Taking the lead --- */

/* Hangs up on every client. So no connection has a later write accepted after an earlier one was
 * refused, and watches go and find the new leader. */
static void change_role(Group *group)
{
    group->state = MEMBER_STANDBY;
    group->problem.code = ERROR_NONE;
    group->vacant_since_ms = 0;
    group->successor[0] = '\0';
    connections_disconnect(group->parts.connections, NULL, NULL);
    member_note_change(group);
    members_update_notice(group);
}

static bool take_lead(Group *group, const View *view, int64_t lease, Error *error)
{
    Journal *journal = &group->journal;
    journal->lease_id = lease;
    journal->head_revision = view->head_revision;
    Head head = head_of(group, group->mark);
    Arena arena = {0};
    bool has_won = journal_take_lead(journal, &head, members_describe_self(group, &arena), error);
    arena_free(&arena);
    if (has_won) {
        group->takeovers++;
        group->snapshot_reason = NULL;
        engine_apply_rates(commit_engine(group->committer));
        change_role(group);
    } else if (error->code != ERROR_ALREADY_EXISTS) {
        lease_drop(group->lease, lease); /* the member may have won, and lost the answer */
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
        group_follow_up(group);
    } else if (error.code != ERROR_ALREADY_EXISTS) {
        log_message(LOG_WARNING, "cannot take the lead: %s", error.message);
    }
}

static bool check_may_found(const Group *group, bool replaces, Error *error)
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
        if (member->sequence > commit_sequence(group->committer) &&
            strcmp(member->name, group->settings.member) != 0) {
            return FAIL(error, ERROR_FAILED_PRECONDITION,
                        "%s has more writes than %s; create the group of its database, or stop it",
                        member->name, group->settings.member);
        }
    }
    return true;
}

/* The mark comes first: a group must not exist without a database that belongs to it. */
bool group_found(Group *group, const char *member, bool replaces, Error *error)
{
    if (strcmp(member, group->settings.member) != 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "this daemon is the member '%s', not '%s'; call the one whose database is to "
                    "be kept",
                    group->settings.member, member);
    }
    int64_t lease = lease_id(group->lease);
    if (lease == 0 || group->watcher.view == NULL) {
        return FAIL(error, ERROR_UNAVAILABLE, "no group can be created now: %s",
                    group->notice.reason.message);
    }
    if (!check_may_found(group, replaces, error) ||
        !standby_store_mark(group, (JournalMark){.group_id = record_new_id()}, error)) {
        return false;
    }
    bool has_won = take_lead(group, group->watcher.view, lease, error);
    group->is_new = has_won || error->code == ERROR_UNAVAILABLE;
    return has_won;
}

/* --- Giving up the lead --- */

bool group_choose_successor(Group *group, const char *name, Error *error)
{
    if (strcmp(name, group->settings.member) == 0) {
        return true;
    }
    const View *view = group->watcher.view;
    const Member *chosen = NULL;
    bool is_known = !text_is_given(name);
    for (size_t i = 0; i < view->member_count; i++) {
        const Member *member = view->members[i]->member;
        bool is_meant = !text_is_given(name) || strcmp(member->name, name) == 0;
        is_known |= is_meant;
        bool is_fit = is_meant && member->state == MEMBER_STANDBY &&
                      strcmp(member->name, group->settings.member) != 0;
        if (is_fit && (chosen == NULL || member->sequence > chosen->sequence)) {
            chosen = member;
        }
    }
    if (chosen != NULL) {
        snprintf(group->successor, sizeof(group->successor), "%s", chosen->name);
        return true;
    }
    if (!is_known) {
        return FAIL(error, ERROR_NOT_FOUND, "there is no member '%s'; see fsctl group list", name);
    }
    return FAIL(error, ERROR_FAILED_PRECONDITION, "%s can%s take over now; see fsctl group list",
                text_is_given(name) ? name : "no standby", text_is_given(name) ? "not" : "");
}

static void end_term(Group *group)
{
    group->journal.term = 0;
    change_role(group);
}

static void hand_over(Group *group)
{
    Head head = head_of(group, group->mark);
    head.successor = group->successor;
    Error error;
    if (journal_hand_over(&group->journal, &head, &error)) {
        log_message(LOG_INFO, "has handed the lead over to %s", group->successor);
        end_term(group);
    } else {
        group_step_down(group, error.message);
    }
}

static void finish_follow_up(void *context, const Error *failure)
{
    Group *group = context;
    if (failure != NULL) {
        log_message(LOG_ERR, "the config file's settings were rejected: %s", failure->message);
    }
    if (group_leads(group) && text_is_given(group->successor)) {
        hand_over(group);
    }
}

static void follow_up(void *context)
{
    Group *group = context;
    if (group_leads(group) && group->is_new) {
        group->is_new = false;
        site_settings_apply(group->committer, &group->parts.configured->site, finish_follow_up,
                            group);
    } else {
        finish_follow_up(group, NULL);
    }
}

void group_follow_up(Group *group)
{
    commit_then(group->committer, follow_up, group);
}

void group_step_down(Group *group, const char *reason)
{
    if (group != NULL && group_leads(group)) {
        log_message(LOG_WARNING, "steps down as the leader: %s", reason);
        lease_drop(group->lease, group->journal.lease_id);
        end_term(group);
    }
}

void leader_check_lease(Group *group)
{
    if (lease_id(group->lease) != group->journal.lease_id) {
        group_step_down(group, "its lease has lapsed");
    }
}

void leader_review(Group *group, const View *view)
{
    if (view->term != group->journal.term || view->head == NULL) {
        group_step_down(group, "etcd no longer has it as the leader");
    }
}

/* --- Appending to the journal --- */

static bool is_same_origin(const Peer *one, const Peer *other)
{
    return strcmp(one->caller.name, other->caller.name) == 0 &&
           one->caller.auth == other->caller.auth &&
           one->caller.is_owner == other->caller.is_owner &&
           strcmp(one->address, other->address) == 0;
}

/* A command names its origin only if that differs from the one before. */
static void record_command(Group *group, const Command *command, const Peer *peer)
{
    Appender *appender = &group->appender;
    Fairshared__Command record = FAIRSHARED__COMMAND__INIT;
    record.time = command->time;
    record.method = (char *)command->method->name;
    record.key = (char *)command->key;
    record.body = command->body;
    Fairshared__Origin origin = FAIRSHARED__ORIGIN__INIT;
    if (appender->packed.count == 0 || !is_same_origin(peer, &appender->origin)) {
        appender->origin = *peer;
        origin.name = appender->origin.caller.name;
        origin.proof = (int32_t)peer->caller.auth;
        origin.is_owner = peer->caller.is_owner;
        origin.address = appender->origin.address;
        record.origin = &origin;
    }
    Fairshared__Batch part = FAIRSHARED__BATCH__INIT;
    part.n_commands = 1;
    part.commands = &(Fairshared__Command *){&record};
    packed_message_add(&appender->packed, &part.base);
}

/* Compresses the recorded commands and `batch` into one frame, and forgets the commands. */
static ProtobufCBinaryData make_frame(Appender *appender, const Fairshared__Batch *batch)
{
    packed_message_add(&appender->packed, &batch->base);
    ProtobufCBinaryData packed = {appender->packed.count, appender->packed.items};
    arena_reset(&appender->arena);
    const ProtobufCMessage *deflated = &record_deflate(&appender->arena, packed)->base;
    appender->packed.count = 0;
    size_t size = frame_size(deflated);
    ProtobufCBinaryData frame = {size, arena_new(&appender->arena, size, 1)};
    frame_pack(deflated, frame.data);
    return frame;
}

static bool begin_append(Group *group)
{
    Appender *appender = &group->appender;
    Fairshared__Batch batch = FAIRSHARED__BATCH__INIT;
    batch.rules = group->rules.text;
    batch.time = engine_now(commit_engine(group->committer));
    batch.checksum_before = group->mark->checksum;
    standby_seal_rows(group);
    batch.checksum = group->mark->checksum;
    appender->frame = make_frame(appender, &batch);
    group->mark->position += (int64_t)appender->frame.len;
    journal_mark_save(store_database(group->store), group->mark);
    if (store_database(group->store)->failed) {
        return false; /* nothing is appended, and the commit reports the failure */
    }
    appender->head = head_of(group, group->mark);
    appender->began_us = clock_monotonic_us();
    worker_add(appender->worker, &appender->work);
    return true;
}

static void perform_append(WorkItem *work)
{
    Appender *appender = (Appender *)work;
    appender->is_appended = journal_append(&appender->group->journal, appender->frame,
                                           &appender->head, &appender->failure);
}

static void finish_append(WorkItem *work, bool is_wanted)
{
    const Appender *appender = (Appender *)work;
    Group *group = appender->group;
    if (!is_wanted) {
        return;
    }
    histogram_add_since(&group->appends, appender->began_us);
    if (!appender->is_appended && appender->failure.code == ERROR_UNAVAILABLE) {
        group->watcher.failure = appender->failure;
    }
    commit_finish_append(group->committer, appender->is_appended ? NULL : &appender->failure);
}

bool leader_start(Group *group, Error *error)
{
    group->appender = (Appender){{perform_append, .finish = finish_append},
                                 group,
                                 .worker = worker_start(group->loop, error)};
    commit_set_replication(group->committer,
                           (Replication){leader_check_lease, group_check_leads, record_command,
                                         begin_append, group_step_down, group});
    return group->appender.worker != NULL;
}

void leader_stop(Group *group)
{
    worker_stop(group->appender.worker);
    ARRAY_FREE(group->appender.packed);
    arena_free(&group->appender.arena);
}
