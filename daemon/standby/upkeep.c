#include "daemon/standby/upkeep.h"

#include <string.h>

enum {
    LIMITS_KEPT_MAX = 4,
    TRIMS_PER_LIMIT = 8,
    REVISIONS_KEPT = 1000,
    REVISIONS_KEPT_WHILE_COPYING = 64, /* each other one holds a piece */
    PATIENCE_MS = 500,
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

static bool trim(Upkeep *upkeep, Etcd *etcd, const GroupSettings *settings, int64_t position)
{
    Txn txn = txn_begin();
    txn_if_created(&txn, key_named(settings, KEY_LEADER).text, upkeep->term);
    txn_delete(&txn, key_of_journal(settings, 0).text, key_of_journal(settings, position).text);
    if (!txn_run_and_discard(&txn, etcd, PATIENCE_MS, &upkeep->failure)) {
        return FAIL_IN(&upkeep->failure, "the journal cannot be trimmed");
    }
    upkeep->trimmed_position = position;
    return true;
}

/* Compacting ends the history of every key, which other programs may need. */
static bool check_alone(Etcd *etcd, const GroupSettings *settings, Error *error)
{
    /* The first key after all that have the prefix. */
    Key end = key_named(settings, "");
    end.text[strlen(end.text) - 1]++;
    Txn txn = txn_begin();
    txn_get_any(&txn, "", settings->prefix);
    txn_get_any(&txn, end.text, "");
    Arena arena = {0};
    TxnResult result;
    Error cause;
    bool is_read = txn_run(&txn, etcd, PATIENCE_MS, &arena, &result, &cause);
    bool is_alone = is_read && result.found[0].count + result.found[1].count == 0;
    arena_free(&arena);
    if (!is_read && cause.code != ERROR_PERMISSION_DENIED) {
        return FAIL(error, cause.code, "etcd cannot be compacted, so it may fill up: %s",
                    cause.message);
    }
    return is_alone ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "etcd is not compacted, so it may fill up: %s" REMEDY_SHARED,
                is_read ? "it holds keys outside etcd.prefix, whose history would end too"
                        : "etcd.user may not see whether it holds the keys of others");
}

/* Another may have compacted further, which etcd calls out of range. */
static bool compact(Upkeep *upkeep, Etcd *etcd, const GroupSettings *settings, int64_t revision)
{
    upkeep->compacted_revision = revision;
    if (settings->compaction == COMPACT_IF_ALONE &&
        !check_alone(etcd, settings, &upkeep->failure)) {
        return false;
    }
    json_t *request = json_pack("{so}", "revision", etcd_number(revision));
    Error error;
    if (etcd_call_and_discard(etcd, "/v3/kv/compaction", request, 0, &error)) {
        return true;
    }
    return FAIL(&upkeep->failure, error.code, "etcd cannot be compacted, so it may fill up: %s%s",
                error.message, error.code == ERROR_PERMISSION_DENIED ? REMEDY_NO_RIGHT : "");
}

void upkeep_perform(Upkeep *upkeep, Etcd *etcd, const GroupSettings *settings, const View *view)
{
    if (upkeep->term != view->term) {
        *upkeep = (Upkeep){.term = view->term};
    }
    int64_t limit = amount_multiply(settings->journal_limit_mib, 1 << 20);
    int64_t position = first_position_needed(view, limit);
    bool trims = position - upkeep->trimmed_position >= limit / TRIMS_PER_LIMIT;
    int64_t kept = view->snapshot_request != NULL ? REVISIONS_KEPT_WHILE_COPYING : REVISIONS_KEPT;
    bool compacts = settings->compaction != COMPACT_NEVER &&
                    (trims || view->revision - upkeep->compacted_revision >= kept);
    if (!trims && !compacts) {
        return;
    }
    bool is_done = (!trims || trim(upkeep, etcd, settings, position)) &&
                   (!compacts || compact(upkeep, etcd, settings, view->revision));
    if (is_done || upkeep->failure.code == ERROR_UNAVAILABLE) {
        upkeep->failure.code = ERROR_NONE;
    }
}
