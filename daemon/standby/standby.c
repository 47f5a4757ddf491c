/* A member that does not lead. It applies the journal, and takes over when nobody leads.
 *
 * It replaces its database with a snapshot only if the database is empty, or is an earlier state of
 * the same group. A database that may hold writes of its own is left for an operator. */
#include "daemon/standby/member.h"

#include <inttypes.h>
#include <unistd.h>

#include "daemon/os/log.h"
#include "daemon/store/copy.h"
#include "proto/codec/frame.h"

/* --- Applying the journal --- */

typedef enum {
    APPLY_DONE,
    APPLY_OTHER_RULES, /* a batch is from another version */
    APPLY_OTHER_PAST,  /* a batch follows writes that this database does not have */
    APPLY_DIFFERS,     /* a batch wrote other rows here than it did on the leader */
    APPLY_NOT_STORED,  /* the commit failed, so the daemon refuses changes, and says why */
} ApplyOutcome;

static Peer peer_of(const Fairshared__Origin *origin)
{
    Peer peer = {.caller = {.auth = (AuthMethod)origin->proof, .is_owner = origin->is_owner}};
    snprintf(peer.caller.name, sizeof(peer.caller.name), "%s", origin->name);
    snprintf(peer.address, sizeof(peer.address), "%s", origin->address);
    return peer;
}

/* New recovery rates otherwise take effect when time next passes. An engine that was loaded again
 * in between would then write other rows than one that ran on. */
void standby_seal_rows(Group *group)
{
    engine_apply_rates(commit_engine(group->committer));
    commit_save_changes(group->committer);
    store_update_checksum(group->store);
}

bool standby_store_mark(Group *group, JournalMark mark, Error *error)
{
    if (!commit_check_writable(group->committer, error)) {
        return false;
    }
    store_begin(group->store);
    standby_seal_rows(group);
    *group->mark = mark;
    journal_mark_save(store_database(group->store), &mark);
    return commit_transaction(group->committer) || commit_check_writable(group->committer, error);
}

static ApplyOutcome apply_batch(Group *group, const Fairshared__Batch *batch)
{
    if (batch == NULL || batch->checksum_before != group->mark->checksum) {
        return APPLY_OTHER_PAST;
    }
    if (strcmp(batch->rules, group->rules.text) != 0) {
        return APPLY_OTHER_RULES;
    }
    Peer peer = {0};
    bool is_understood = true;
    for (size_t i = 0; is_understood && i < batch->n_commands; i++) {
        const Fairshared__Command *command = batch->commands[i];
        peer = command->origin != NULL ? peer_of(command->origin) : peer;
        is_understood = commit_repeat(
            group->committer, command->method,
            (Command){.key = command->key, .body = command->body, .time = command->time}, &peer);
    }
    engine_advance(commit_engine(group->committer), batch->time);
    standby_seal_rows(group);
    return is_understood && group->mark->checksum == batch->checksum ? APPLY_DONE : APPLY_DIFFERS;
}

/* Returns NULL if the bytes are not a batch. */
static const Fairshared__Batch *read_batch(Arena *arena, ProtobufCBinaryData packed)
{
    ProtobufCBinaryData bytes =
        record_inflate(arena, arena_unpack(arena, &fairshared__deflated__descriptor, packed));
    return bytes.data != NULL ? arena_unpack(arena, &fairshared__batch__descriptor, bytes) : NULL;
}

static int64_t first_time_of(const Fairshared__Batch *batch)
{
    return batch->n_commands > 0 ? batch->commands[0]->time : batch->time;
}

/* A former leader's engine may have gone on past the time at which its successor began. */
static void begin_transaction(Group *group, const Fairshared__Batch *first)
{
    if (first != NULL && first_time_of(first) < engine_now(commit_engine(group->committer))) {
        commit_reload_engine(group->committer);
    }
    engine_apply_rates(commit_engine(group->committer));
    store_begin(group->store);
}

static ApplyOutcome end_transaction(Group *group, ApplyOutcome outcome, bool has_begun_batch)
{
    Store *store = group->store;
    if (outcome != APPLY_DONE && !store_database(store)->failed) {
        database_roll_back(store_database(store));
        if (has_begun_batch) {
            commit_reload_engine(group->committer);
        }
        return outcome;
    }
    journal_mark_save(store_database(store), group->mark);
    return commit_transaction(group->committer) ? APPLY_DONE : APPLY_NOT_STORED;
}

/* Takes the whole frames from `batches`, and commits them in one transaction. Unless the outcome is
 * APPLY_DONE, the database stays as it was. */
static ApplyOutcome apply_journal(Group *group, struct evbuffer *batches)
{
    ApplyOutcome outcome = APPLY_DONE;
    size_t count = 0;
    for (size_t size = 0; outcome == APPLY_DONE && frame_has_arrived(batches, &size);) {
        Arena arena = {0};
        const Fairshared__Batch *batch = read_batch(&arena, frame_pull_up(batches, size));
        if (count++ == 0) {
            begin_transaction(group, batch);
        }
        outcome = apply_batch(group, batch);
        arena_free(&arena);
        group->mark->position += outcome == APPLY_DONE ? (int64_t)(FRAME_HEADER_SIZE + size) : 0;
        evbuffer_drain(batches, FRAME_HEADER_SIZE + size);
    }
    evbuffer_drain(batches, evbuffer_get_length(batches));
    return end_transaction(group, outcome, count > 1 || outcome == APPLY_DIFFERS);
}

/* --- Keeping the old database --- */

#define OLD_SUFFIX ".before-snapshot-"

enum {
    OLD_DATABASES_MAX = 3
};

static Path old_path(const Store *store, int64_t number)
{
    return path_of(store_status(store)->path, units_format(OLD_SUFFIX "%" PRId64, number).text);
}

/* Whether the file is a copy of the database as it stands, as after a snapshot that failed. */
static bool is_up_to_date(const Path *path, Store *store, int64_t sequence)
{
    Database copy;
    database_open(&copy, path->text, SQLITE_OPEN_READONLY);
    JournalMark mark = journal_mark_load(&copy);
    bool is_same = database_integer(&copy, "SELECT sequence FROM engine") == sequence &&
                   mark.group_id == store_cache(store)->mark.group_id &&
                   mark.checksum == store_cache(store)->mark.checksum;
    database_close(&copy);
    return is_same;
}

/* Before a snapshot replaces the database, a copy is kept as FILE.before-snapshot-N. Each copy is a
 * backup that can be restored. `sequence` is the number of the database's latest write. */
static bool keep_old_database(Store *store, int64_t sequence, Error *error)
{
    int64_t last = path_last_number(store_status(store)->path, OLD_SUFFIX);
    Path path = old_path(store, last);
    if (last > 0 && is_up_to_date(&path, store, sequence)) {
        return true;
    }
    path = old_path(store, last + 1);
    if (!store_copy_at_once(store, path.text, error)) {
        return FAIL_IN(error, "its old database cannot be kept aside");
    }
    log_message(LOG_INFO, "has kept its database, as of write %s, in %s",
                units_format_count(sequence).text, path.text);
    unlink(old_path(store, last + 1 - OLD_DATABASES_MAX).text);
    return true;
}

/* --- The standby's state --- */

enum {
    DEFERENCE_MS = 3000 /* to a member that has a better claim to the lead */
};

#define REMEDY_OTHER_DATABASE                                                                      \
    "stop it and move the database away to have it copy the leader's, or keep this one with "      \
    "fsctl group create --replace"

/* The note is stored. Otherwise, once the journal is trimmed, the member would only seem to be far
 * behind, and a snapshot would replace its own writes. */
static void note_other_past(Group *group)
{
    JournalMark mark = *group->mark;
    Error unused;
    if (!mark.has_other_past) {
        mark.has_other_past = true;
        standby_store_mark(group, mark, &unused);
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
    const JournalMark *mark = group->mark;
    const Head *head = view->head;
    if (head == NULL) {
        return FAIL(problem, ERROR_FAILED_PRECONDITION,
                    "etcd has no group at %s; run fsctl group create with the member whose "
                    "database is to be kept",
                    group->settings.prefix);
    }
    if (mark->group_id != head->group_id && commit_sequence(group->committer) > 0) {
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
    return commit_check_writable(group->committer, problem);
}

static void note_divergence(Group *group)
{
    group->divergences++;
    error_set(&group->divergence, ERROR_INTERNAL,
              "at %s the journal gave other results on it than on the leader, and they were "
              "dropped; give both the same build, and restart it",
              units_format_time(time(NULL)).text);
    log_message(LOG_ERR, "%s", group->divergence.message);
}

static void apply_tail(Group *group, const View *view)
{
    ApplyOutcome outcome = APPLY_DONE;
    if (view->tail == TAIL_BATCHES) {
        outcome = apply_journal(group, view->batches);
        clock_watch_resume(group->parts.clock_watch);
    }
    if (view->tail == TAIL_OTHER || outcome == APPLY_OTHER_PAST) {
        note_other_past(group);
    } else if (view->tail == TAIL_TRIMMED) {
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
    if (is_past_head(group->mark, view->head)) {
        note_other_past(group);
    }
    if (!check_fit(group, view, &group->problem)) {
        group->state = MEMBER_UNFIT;
        return;
    }
    bool is_new = group->mark->group_id != view->head->group_id;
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

/* The chosen successor goes first, and otherwise a member of the last leader's version. A leader of
 * another version would make those members unfit. */
static bool must_defer(const Group *group, const Head *head)
{
    bool has_claim = text_is_given(head->successor)
                         ? strcmp(head->successor, group->settings.member) == 0
                         : strcmp(head->rules, group->rules.text) == 0;
    return !has_claim && clock_monotonic_ms() - group->vacant_since_ms < DEFERENCE_MS;
}

void standby_review(Group *group, const View *view)
{
    commit_check_files(group->committer);
    if (view->leader != NULL && view->leader_lease == lease_id(group->lease)) {
        lease_drop(group->lease, view->leader_lease); /* its own campaign succeeded too late */
    }
    judge_state(group, view);
    if (group->state == MEMBER_STANDBY && view->tail != TAIL_NONE) {
        apply_tail(group, view);
        judge_state(group, view);
    }
    if (view->leader != NULL) {
        group->vacant_since_ms = 0;
    } else if (group->vacant_since_ms == 0) {
        group->vacant_since_ms = clock_monotonic_ms();
    }
    if (group->state == MEMBER_STANDBY && view->leader == NULL &&
        group->mark->position == view->head->position && !must_defer(group, view->head)) {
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
    return loads && ((head != NULL && store_cache(snapshot)->mark.group_id == head->group_id) ||
                     FAIL(error, ERROR_UNAVAILABLE, "the group was replaced meanwhile"));
}

/* The old database is kept, because a member cannot always tell that it has writes of its own. */
static bool replace_database(Group *group, const Store *snapshot, Error *error)
{
    commit_check_files(group->committer);
    return commit_check_writable(group->committer, error) &&
           (commit_sequence(group->committer) == 0 ||
            keep_old_database(group->store, commit_sequence(group->committer), error)) &&
           store_replace_contents(group->store, snapshot, error);
}

/* Tokens may have been revoked in what the member has missed. */
static bool has_token(const Caller *caller, UNUSED const void *data)
{
    return caller->token_id != 0;
}

bool standby_take_snapshot(Group *group, const char *path, Error *error)
{
    if (group_leads(group)) {
        return true;
    }
    supervisor_begin_loading(group->parts.supervisor);
    Store *snapshot = store_open_copy(path, error);
    bool is_taken = snapshot != NULL && check_snapshot(group, snapshot, error) &&
                    replace_database(group, snapshot, error);
    store_close(snapshot);
    supervisor_end_loading(group->parts.supervisor);
    if (!is_taken) {
        return false;
    }
    commit_reload_engine(group->committer);
    clock_watch_resume(group->parts.clock_watch);
    sign_out_matching(group->parts.authenticator, has_token, NULL);
    log_message(LOG_INFO, "has a snapshot of the leader's database as of write %s",
                units_format_count(commit_sequence(group->committer)).text);
    group->snapshots++;
    group->snapshot_reason = NULL;
    group->state = MEMBER_STANDBY;
    group->problem.code = ERROR_NONE;
    member_note_change(group);
    return true;
}
