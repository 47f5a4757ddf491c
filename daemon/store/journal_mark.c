#define SQLITE_ENABLE_PREUPDATE_HOOK /* makes sqlite3.h declare the hook */
#include "daemon/store/journal_mark.h"

#include "daemon/os/checksum.h"
#include "daemon/store/record.h"

static const Column mark_columns[] = {
    {"group_id", FIELD(JournalMark, group_id)},
    {"position", FIELD(JournalMark, position)},
    {"checksum", FIELD(JournalMark, checksum)},
    {"has_other_past", FIELD(JournalMark, has_other_past)},
    {0},
};

static const Table mark_table = {"journal_mark", {mark_columns}};

JournalMark journal_mark_load(Database *database)
{
    JournalMark mark = {0};
    Query query = table_query(database, &mark_table, "SELECT {loaded} FROM journal_mark");
    while (query_next_row(&query)) {
        query_record(&query, &mark, NULL);
    }
    return mark;
}

void journal_mark_save(Database *database, const JournalMark *mark)
{
    record_write(database, &mark_table,
                 "INSERT OR REPLACE INTO journal_mark (id, {columns}) VALUES (1, {parameters})",
                 mark);
}

/* Most builds of SQLite lack these functions, which are then NULL. A single daemon never calls
 * them. */
#pragma weak sqlite3_preupdate_count
#pragma weak sqlite3_preupdate_hook
#pragma weak sqlite3_preupdate_new
#pragma weak sqlite3_preupdate_old

/* These columns of the table accounts are left out of the checksum. Decay is worked out by libm,
 * whose last bits differ between processors. */
enum {
    COLUMN_DECAYED_SUM = 10,
    COLUMN_DECAYED_RESIDUE = 11,
};

typedef int ValueReader(sqlite3 *handle, int column, sqlite3_value **value);

/* Hashes a whole word in one step, since nearly all columns are integers. */
static uint64_t add_word(uint64_t checksum, uint64_t word)
{
    checksum = (checksum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return checksum ^ checksum >> 32;
}

static uint64_t add_value(uint64_t checksum, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) {
        return add_word(checksum, (uint64_t)sqlite3_value_int64(value));
    }
    checksum = checksum_add_byte(checksum, (uint8_t)type);
    const void *bytes = sqlite3_value_blob(value);
    return checksum_add(checksum, bytes, (size_t)sqlite3_value_bytes(value));
}

static uint64_t checksum_of_row(sqlite3 *handle, const char *table, ValueReader *read)
{
    uint64_t checksum = checksum_add(CHECKSUM_EMPTY, table, strlen(table));
    bool is_account = strcmp(table, "accounts") == 0;
    int count = sqlite3_preupdate_count(handle);
    for (int column = 0; column < count; column++) {
        bool is_decayed =
            is_account && (column == COLUMN_DECAYED_SUM || column == COLUMN_DECAYED_RESIDUE);
        sqlite3_value *value = NULL;
        if (!is_decayed && read(handle, column, &value) == SQLITE_OK) {
            checksum = add_value(checksum, value);
        }
    }
    return checksum;
}

/* The tables engine and journal_mark are left out. They are written once for each commit, and a
 * standby may commit several batches at once. */
static void on_change(void *context, sqlite3 *handle, int operation, UNUSED const char *schema,
                      const char *table, UNUSED sqlite3_int64 old_id, UNUSED sqlite3_int64 new_id)
{
    uint64_t *sum = context;
    if (strcmp(table, "engine") == 0 || strcmp(table, "journal_mark") == 0) {
        return;
    }
    if (operation != SQLITE_INSERT) {
        *sum -= checksum_of_row(handle, table, sqlite3_preupdate_old);
    }
    if (operation != SQLITE_DELETE) {
        *sum += checksum_of_row(handle, table, sqlite3_preupdate_new);
    }
}

bool checksum_check_supported(Error *error)
{
    return sqlite3_preupdate_hook != NULL ||
           FAIL(error, ERROR_FAILED_PRECONDITION,
                "a member of a group needs SQLite's pre-update hook, which this SQLite %s lacks; "
                "use one that is built with -DSQLITE_ENABLE_PREUPDATE_HOOK, or remove "
                "etcd.endpoints",
                sqlite3_libversion());
}

void checksum_track(Database *database, uint64_t *sum)
{
    sqlite3_preupdate_hook(database->handle, on_change, sum);
}
