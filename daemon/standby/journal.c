#include "daemon/standby/journal.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>
#include <zlib.h>

#include "daemon/net/connection.h"
#include "lib/common/units.h"
#include "proto/codec/message.h"

/* --- Keys and values --- */

enum {
    INFLATED_SIZE_MAX = 64 << 20
};

Sentence key_of_member(const GroupSettings *settings)
{
    return sentence_format(KEY_MEMBERS "%s", settings->member);
}

static ShortText key_of_journal(int64_t position)
{
    return units_format("journal/%019" PRId64, position);
}

void *record_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, KeyValue found)
{
    void *record = found.key != NULL ? arena_unpack(arena, type, found.value) : NULL;
    Error unused;
    return record != NULL && text_check_message(record, true, &unused) ? record : NULL;
}

int64_t record_new_id(void)
{
    uint64_t random = 0;
    sqlite3_randomness(sizeof(random), &random);
    return (int64_t)(random >> 2) + 1;
}

Fairshared__Deflated *record_deflate(Arena *arena, ProtobufCBinaryData bytes)
{
    Fairshared__Deflated *deflated = arena_message(arena, &fairshared__deflated__descriptor);
    uLongf size = compressBound(bytes.len);
    deflated->data.data = arena_new(arena, size, 1);
    if (compress2(deflated->data.data, &size, bytes.data, bytes.len, Z_BEST_SPEED) != Z_OK) {
        memory_exhausted();
    }
    deflated->data.len = size;
    deflated->size = (int64_t)bytes.len;
    return deflated;
}

ProtobufCBinaryData record_inflate(Arena *arena, const Fairshared__Deflated *deflated)
{
    if (deflated == NULL || deflated->size <= 0 || deflated->size > INFLATED_SIZE_MAX) {
        return (ProtobufCBinaryData){0};
    }
    uLongf size = (uLongf)deflated->size;
    uint8_t *bytes = arena_new(arena, size, 1);
    bool is_whole = uncompress(bytes, &size, deflated->data.data, deflated->data.len) == Z_OK;
    return is_whole ? (ProtobufCBinaryData){size, bytes} : (ProtobufCBinaryData){0};
}

/* --- The leader's transactions --- */

enum {
    PIECE_SIZE = 512 << 10, /* a third of what etcd takes in a request by default */
    LEAD_PATIENCE_MS = 1500,
};

/* A `term` of 0 requires that there is no leader. */
static Txn begin_fenced(const Journal *journal, int64_t term)
{
    Txn txn = txn_begin(journal->settings->prefix);
    txn_if_created(&txn, KEY_LEADER, term);
    txn_if_written(&txn, KEY_HEAD, journal->head_revision);
    return txn;
}

/* Deletes what lies past the head: part of a batch that an earlier leader never finished. */
bool journal_take_lead(Journal *journal, const Head *head, const Presence *self, Error *error)
{
    Txn txn = begin_fenced(journal, 0);
    txn_put_message(&txn, KEY_LEADER, &self->base, journal->lease_id);
    txn_put_message(&txn, KEY_HEAD, &head->base, 0);
    txn_delete(&txn, key_of_journal(head->position).text, KEY_JOURNAL_END);
    txn_else_get(&txn, KEY_LEADER);
    const TxnResult *result = txn_run(&txn, journal->etcd, LEAD_PATIENCE_MS, error);
    if (result == NULL) {
        return false;
    }
    KeyValue leader = txn_found(result, 0);
    if (!result->succeeded && leader.lease != journal->lease_id) {
        return FAIL(error, ERROR_ALREADY_EXISTS, "another member has just taken the lead");
    }
    journal->term = result->succeeded ? result->revision : leader.created;
    journal->head_revision = journal->term;
    return true;
}

/* If a transaction is repeated after its answer was lost, it fails but finds the head that it
 * wrote. */
static bool take_verdict(Journal *journal, const TxnResult *result, ProtobufCBinaryData head,
                         Error *error)
{
    KeyValue found = txn_found(result, 0);
    if (!result->succeeded &&
        (found.value.len != head.len || memcmp(found.value.data, head.data, head.len) != 0)) {
        return FAIL(error, ERROR_FAILED_PRECONDITION, "etcd no longer has it as the leader");
    }
    journal->head_revision = result->succeeded ? result->revision : found.written;
    return true;
}

static bool append_piece(Journal *journal, ProtobufCBinaryData piece, int64_t position,
                         const Head *head, Error *error)
{
    Arena arena = {0};
    ProtobufCBinaryData packed_head = arena_pack(&arena, &head->base);
    bool is_last = position + (int64_t)piece.len == head->position;
    Txn txn = begin_fenced(journal, journal->term);
    txn_put(&txn, key_of_journal(position).text, piece, 0);
    if (is_last) {
        txn_put(&txn, KEY_HEAD, packed_head, 0);
    }
    txn_else_get(&txn, KEY_HEAD);
    const TxnResult *result =
        txn_run(&txn, journal->etcd, journal->settings->lease_time * 1000, error);
    bool is_appended = result != NULL && ((!is_last && result->succeeded) ||
                                          take_verdict(journal, result, packed_head, error));
    arena_free(&arena);
    return is_appended;
}

bool journal_append(Journal *journal, ProtobufCBinaryData bytes, const Head *head, Error *error)
{
    size_t piece_size = PIECE_SIZE;
    while (bytes.len > 0) {
        ProtobufCBinaryData piece = {bytes.len < piece_size ? bytes.len : piece_size, bytes.data};
        if (append_piece(journal, piece, head->position - (int64_t)bytes.len, head, error)) {
            bytes = (ProtobufCBinaryData){bytes.len - piece.len, bytes.data + piece.len};
        } else if (etcd_is_too_large_error(error) && piece.len > PIECE_SIZE_MIN) {
            piece_size = piece.len / 2;
        } else {
            return false;
        }
    }
    return true;
}

bool journal_hand_over(const Journal *journal, const Head *head, Error *error)
{
    Txn txn = begin_fenced(journal, journal->term);
    txn_put_message(&txn, KEY_HEAD, &head->base, 0);
    txn_delete(&txn, KEY_LEADER, NULL);
    return txn_run(&txn, journal->etcd, LEAD_PATIENCE_MS, error) != NULL;
}

/* --- Reading a view --- */

enum {
    WINDOW_SIZE = 64 << 10, /* of the journal, in one read: some thousand events */
    VIEW_PATIENCE_MS = 500,
};

enum {
    STEP_HEAD,
    STEP_LEADER,
    STEP_MEMBERS,
    STEP_SNAPSHOT_REQUEST,
    STEP_JOURNAL,
};

/* A member's key is empty until the member first publishes its presence. */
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

static void get_window(Txn *txn, int64_t position)
{
    txn_get(txn, key_of_journal(position).text, key_of_journal(position + WINDOW_SIZE).text);
}

/* Pieces past the head are of a batch that is not whole yet. Returns the position after them. */
static int64_t take_pieces(View *view, const GroupSettings *settings, const KeyValues *pieces,
                           int64_t position)
{
    for (size_t i = 0; i < pieces->count && position < view->head->position; i++) {
        const KeyValue *piece = &pieces->items[i];
        Sentence next = sentence_format("%s%s", settings->prefix, key_of_journal(position).text);
        if (strcmp(piece->key, next.text) != 0) {
            break;
        }
        evbuffer_add(view->batches, piece->value.data, piece->value.len);
        position += (int64_t)piece->value.len;
    }
    return position;
}

/* Reads further windows until a batch is whole, or the journal gives no more. */
static bool read_tail(View *view, Etcd *etcd, const GroupSettings *settings,
                      const KeyValues *pieces, int64_t start, Error *error)
{
    for (int64_t position = start;;) {
        int64_t end = take_pieces(view, settings, pieces, position);
        if (frame_has_arrived(view->batches, &(size_t){0})) {
            view->tail = TAIL_BATCHES;
            return true;
        }
        Txn txn = txn_begin(settings->prefix);
        if (end > position) {
            get_window(&txn, end);
        } else {
            txn_get_any(&txn, key_of_journal(0).text, key_of_journal(start + 1).text);
        }
        const TxnResult *result = txn_run(&txn, etcd, VIEW_PATIENCE_MS, error);
        if (result == NULL) {
            return false;
        }
        pieces = &result->found[0];
        if (end == position) {
            /* If there are earlier keys, the position was not trimmed, so no batch begins there. */
            view->tail = pieces->count > 0 ? TAIL_OTHER : TAIL_TRIMMED;
            return true;
        }
        position = end;
    }
}

View *view_read(Etcd *etcd, const GroupSettings *settings, OptionalAmount position, Error *error)
{
    Txn txn = txn_begin(settings->prefix);
    txn_get(&txn, KEY_HEAD, NULL);
    txn_get(&txn, KEY_LEADER, NULL);
    txn_get(&txn, KEY_MEMBERS, KEY_MEMBERS_END);
    txn_get(&txn, KEY_SNAPSHOT_REQUEST, NULL);
    if (position.given) {
        get_window(&txn, position.value);
    }
    View *view = memory_new(1, sizeof(*view));
    view->batches = evbuffer_new();
    const TxnResult *result = txn_run(&txn, etcd, VIEW_PATIENCE_MS, error);
    bool is_read = result != NULL && read_records(view, result, error);
    if (is_read && position.given && view->head != NULL && position.value < view->head->position) {
        is_read =
            read_tail(view, etcd, settings, &result->found[STEP_JOURNAL], position.value, error);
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

/* --- Trimming and compacting --- */

enum {
    LIMITS_KEPT_MAX = 4,
    TRIMS_PER_LIMIT = 8,
    REVISIONS_KEPT = 1000,
    REVISIONS_KEPT_WHILE_COPYING = 64, /* every second revision then holds a piece */
    COMPACT_PATIENCE_MS = 500,
};

#define REMEDY "; give etcd --auto-compaction-retention=1m and set etcd.compact = false"
#define REMEDY_NO_RIGHT REMEDY ", or grant etcd.user the role root"
#define REMEDY_SHARED                                                                              \
    REMEDY ", with a longer retention if others need it; or, if nobody needs etcd's history, set " \
           "etcd.compact = always"

static int64_t first_position_needed(const View *view, int64_t limit)
{
    int64_t position = view->head->position - limit;
    for (size_t i = 0; i < view->member_count; i++) {
        const Presence *presence = view->members[i];
        if (presence->member->state == MEMBER_STANDBY) {
            position = amount_min(position, presence->position);
        } else if (presence->member->state == MEMBER_COPYING) {
            position = 0;
        }
    }
    return amount_max(position, view->head->position - amount_multiply(limit, LIMITS_KEPT_MAX));
}

static bool trim(Compactor *compactor, Etcd *etcd, const GroupSettings *settings, int64_t position)
{
    Txn txn = txn_begin(settings->prefix);
    txn_if_created(&txn, KEY_LEADER, compactor->term);
    txn_delete(&txn, key_of_journal(0).text, key_of_journal(position).text);
    if (txn_run(&txn, etcd, COMPACT_PATIENCE_MS, &compactor->failure) == NULL) {
        return FAIL_IN(&compactor->failure, "the journal cannot be trimmed");
    }
    compactor->trimmed_position = position;
    return true;
}

/* Compacting deletes the history of every key, which other programs may need. */
static bool check_alone(Etcd *etcd, const GroupSettings *settings, Error *error)
{
    /* The first key after all that have the prefix. */
    Sentence end = sentence_format("%s", settings->prefix);
    end.text[strlen(end.text) - 1]++;
    Txn txn = txn_begin("");
    txn_get_any(&txn, "", settings->prefix);
    txn_get_any(&txn, end.text, "");
    Error cause;
    const TxnResult *result = txn_run(&txn, etcd, COMPACT_PATIENCE_MS, &cause);
    bool is_read = result != NULL;
    if (!is_read && cause.code != ERROR_PERMISSION_DENIED) {
        return FAIL(error, cause.code, "etcd cannot be compacted, so it may fill up: %s",
                    cause.message);
    }
    return (is_read && result->found[0].count + result->found[1].count == 0) ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "etcd is not compacted, so it may fill up: %s" REMEDY_SHARED,
                is_read ? "it holds keys outside etcd.prefix, whose history would end too"
                        : "etcd.user may not see whether it holds the keys of others");
}

/* Another program may have compacted further, which etcd reports as out of range. */
static bool compact(Compactor *compactor, Etcd *etcd, const GroupSettings *settings,
                    int64_t revision)
{
    compactor->compacted_revision = revision;
    if (settings->compaction == COMPACT_IF_ALONE &&
        !check_alone(etcd, settings, &compactor->failure)) {
        return false;
    }
    json_t *request = json_pack("{so}", "revision", etcd_number(revision));
    Error error;
    return etcd_call(etcd, "/v3/kv/compaction", request, 0, &error) != NULL ||
           FAIL(&compactor->failure, error.code,
                "etcd cannot be compacted, so it may fill up: %s%s", error.message,
                error.code == ERROR_PERMISSION_DENIED ? REMEDY_NO_RIGHT : "");
}

void compactor_run(Compactor *compactor, Etcd *etcd, const GroupSettings *settings,
                   const View *view)
{
    if (compactor->term != view->term) {
        *compactor = (Compactor){.term = view->term};
    }
    int64_t limit = amount_multiply(settings->journal_limit_mib, 1 << 20);
    int64_t position = first_position_needed(view, limit);
    bool trims = position - compactor->trimmed_position >= limit / TRIMS_PER_LIMIT;
    int64_t kept = view->snapshot_request != NULL ? REVISIONS_KEPT_WHILE_COPYING : REVISIONS_KEPT;
    bool compacts = settings->compaction != COMPACT_NEVER &&
                    (trims || view->revision - compactor->compacted_revision >= kept);
    if (!trims && !compacts) {
        return;
    }
    bool is_done = (!trims || trim(compactor, etcd, settings, position)) &&
                   (!compacts || compact(compactor, etcd, settings, view->revision));
    if (is_done || compactor->failure.code == ERROR_UNAVAILABLE) {
        compactor->failure.code = ERROR_NONE;
    }
}
