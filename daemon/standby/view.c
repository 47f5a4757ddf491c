#include "daemon/standby/view.h"

#include "lib/common/memory.h"
#include "proto/codec/frame.h"

enum {
    WINDOW_SIZE = 64 << 10, /* of the journal, in one read: some thousand events */
    PATIENCE_MS = 500,
};

enum {
    STEP_HEAD,
    STEP_LEADER,
    STEP_MEMBERS,
    STEP_SNAPSHOT_REQUEST,
    STEP_JOURNAL,
};

/* A member's key is empty until it first tells of itself. */
static Presence *read_presence(View *view, KeyValue found)
{
    Presence *presence = RECORD_IN(&view->arena, presence, found);
    return presence != NULL && presence->member != NULL ? presence : NULL;
}

static bool read_records(View *view, const TxnResult *result, Error *error)
{
    view->revision = result->revision;
    KeyValue head = txn_found(result, STEP_HEAD);
    view->head = RECORD_IN(&view->arena, head, head);
    view->head_revision = head.written;
    KeyValue leader = txn_found(result, STEP_LEADER);
    view->leader = read_presence(view, leader);
    view->term = leader.created;
    view->leader_lease = leader.lease;
    const KeyValues *members = &result->found[STEP_MEMBERS];
    view->members = arena_new(&view->arena, members->count, sizeof(*view->members));
    for (size_t i = 0; i < members->count; i++) {
        view->members[view->member_count] = read_presence(view, members->items[i]);
        view->member_count += view->members[view->member_count] != NULL;
    }
    view->snapshot_request =
        RECORD_IN(&view->arena, snapshot_request, txn_found(result, STEP_SNAPSHOT_REQUEST));
    return head.key == NULL || (view->head != NULL && view->head->group_id != 0) ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "the key %s belongs to another program; give another etcd.prefix", head.key);
}

static void get_window(Txn *txn, const GroupSettings *settings, int64_t position)
{
    txn_get(txn, key_of_journal(settings, position).text,
            key_of_journal(settings, position + WINDOW_SIZE).text);
}

/* Pieces past the head are of a batch that is not whole yet. Returns the position after them. */
static int64_t take_pieces(View *view, const GroupSettings *settings, const KeyValues *pieces,
                           int64_t position)
{
    for (size_t i = 0; i < pieces->count && position < view->head->position; i++) {
        const KeyValue *piece = &pieces->items[i];
        if (strcmp(piece->key, key_of_journal(settings, position).text) != 0) {
            break;
        }
        evbuffer_add(view->batches, piece->value.data, piece->value.len);
        position += (int64_t)piece->value.len;
    }
    return position;
}

static bool has_whole_batch(struct evbuffer *batches)
{
    uint8_t header[FRAME_HEADER_SIZE];
    return evbuffer_copyout(batches, header, sizeof(header)) == sizeof(header) &&
           evbuffer_get_length(batches) >= FRAME_HEADER_SIZE + frame_message_size(header);
}

static bool read_sequel(View *view, Etcd *etcd, const GroupSettings *settings,
                        const KeyValues *pieces, int64_t start, Error *error)
{
    int64_t before = start;
    int64_t position = take_pieces(view, settings, pieces, start);
    TxnResult result;
    while (position > before && !has_whole_batch(view->batches)) {
        Txn txn = txn_begin();
        get_window(&txn, settings, position);
        if (!txn_run(&txn, etcd, PATIENCE_MS, &view->arena, &result, error)) {
            return false;
        }
        before = position;
        position = take_pieces(view, settings, &result.found[0], position);
    }
    if (has_whole_batch(view->batches)) {
        view->sequel = SEQUEL_BATCHES;
        return true;
    }
    /* Trimming takes the journal's beginning. */
    Txn txn = txn_begin();
    txn_get_any(&txn, key_of_journal(settings, 0).text, key_of_journal(settings, start + 1).text);
    if (!txn_run(&txn, etcd, PATIENCE_MS, &view->arena, &result, error)) {
        return false;
    }
    view->sequel = result.found[0].count > 0 ? SEQUEL_OTHER : SEQUEL_TRIMMED;
    return true;
}

View *view_read(Etcd *etcd, const GroupSettings *settings, OptionalAmount position, Error *error)
{
    Txn txn = txn_begin();
    txn_get(&txn, key_named(settings, KEY_HEAD).text, NULL);
    txn_get(&txn, key_named(settings, KEY_LEADER).text, NULL);
    txn_get(&txn, key_named(settings, KEY_MEMBERS).text, key_named(settings, KEY_MEMBERS_END).text);
    txn_get(&txn, key_named(settings, KEY_SNAPSHOT_REQUEST).text, NULL);
    if (position.given) {
        get_window(&txn, settings, position.value);
    }
    View *view = memory_new(1, sizeof(*view));
    view->batches = evbuffer_new();
    TxnResult result;
    bool is_read = txn_run(&txn, etcd, PATIENCE_MS, &view->arena, &result, error) &&
                   read_records(view, &result, error);
    if (is_read && position.given && view->head != NULL && position.value < view->head->position) {
        is_read =
            read_sequel(view, etcd, settings, &result.found[STEP_JOURNAL], position.value, error);
    }
    if (!is_read) {
        view_free(view);
        return NULL;
    }
    return view;
}

void view_free(View *view)
{
    if (view != NULL) {
        arena_free(&view->arena);
        evbuffer_free(view->batches);
        free(view);
    }
}

const Presence *view_find_member(const View *view, const char *name)
{
    for (size_t i = 0; i < view->member_count; i++) {
        if (strcmp(view->members[i]->member->name, name) == 0) {
            return view->members[i];
        }
    }
    return NULL;
}
