#include "daemon/standby/journal.h"

#include <string.h>

enum {
    PIECE_SIZE = 512 << 10, /* a third of what etcd takes in a request by default */
    PATIENCE_MS = 1500,
};

static Key key_in(const Journal *journal, const char *name)
{
    return key_named(journal->settings, name);
}

/* `term` is 0 for there being no leader. */
static Txn begin_fenced(const Journal *journal, int64_t term)
{
    Txn txn = txn_begin();
    txn_if_created(&txn, key_in(journal, KEY_LEADER).text, term);
    txn_if_written(&txn, key_in(journal, KEY_HEAD).text, journal->head_revision);
    return txn;
}

/* What lies past the head is what an earlier leader had of a batch that it never finished. */
bool journal_take_lead(Journal *journal, const Head *head, const Presence *self, Error *error)
{
    Txn txn = begin_fenced(journal, 0);
    txn_put_message(&txn, key_in(journal, KEY_LEADER).text, &self->base, journal->lease_id);
    txn_put_message(&txn, key_in(journal, KEY_HEAD).text, &head->base, 0);
    txn_delete(&txn, key_of_journal(journal->settings, head->position).text,
               key_in(journal, KEY_JOURNAL_END).text);
    txn_else_get(&txn, key_in(journal, KEY_LEADER).text);
    Arena arena = {0};
    TxnResult result;
    if (txn_run(&txn, journal->etcd, PATIENCE_MS, &arena, &result, error)) {
        KeyValue leader = txn_found(&result, 0);
        if (result.succeeded || leader.lease == journal->lease_id) {
            journal->term = result.succeeded ? result.revision : leader.created;
            journal->head_revision = journal->term;
        } else {
            error_set(error, ERROR_ALREADY_EXISTS, "another member has just taken the lead");
        }
    }
    arena_free(&arena);
    return journal->term != 0;
}

/* A repeat of a transaction that had succeeded finds its own head. */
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
    txn_put(&txn, key_of_journal(journal->settings, position).text, piece, 0);
    if (is_last) {
        txn_put(&txn, key_in(journal, KEY_HEAD).text, packed_head, 0);
    }
    txn_else_get(&txn, key_in(journal, KEY_HEAD).text);
    TxnResult result;
    bool is_appended =
        txn_run(&txn, journal->etcd, journal->settings->lease_time * 1000, &arena, &result,
                error) &&
        ((!is_last && result.succeeded) || take_verdict(journal, &result, packed_head, error));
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
    txn_put_message(&txn, key_in(journal, KEY_HEAD).text, &head->base, 0);
    txn_delete(&txn, key_in(journal, KEY_LEADER).text, NULL);
    return txn_run_and_discard(&txn, journal->etcd, PATIENCE_MS, error);
}
