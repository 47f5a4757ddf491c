#include "daemon/standby/old_databases.h"

#include <inttypes.h>
#include <unistd.h>

#include "daemon/backup/swap.h"
#include "daemon/os/log.h"
#include "daemon/store/copy.h"

#define SUFFIX ".before-snapshot-"

enum {
    KEPT_MAX = 3
};

static Path numbered(const Store *store, int64_t number)
{
    return path_of(store_path(store), units_format(SUFFIX "%" PRId64, number).text);
}

/* Whether it is a copy of the database as it stands, as after a snapshot that could not be stored.
 */
static bool is_up_to_date(const Path *path, Store *store, int64_t sequence)
{
    Database copy;
    database_open(&copy, path->text, SQLITE_OPEN_READONLY);
    JournalMark mark = journal_mark_load(&copy);
    bool is_same = database_integer(&copy, "SELECT sequence FROM engine") == sequence &&
                   mark.group_id == store_journal_mark(store)->group_id &&
                   mark.checksum == store_journal_mark(store)->checksum;
    database_close(&copy);
    return is_same;
}

bool old_databases_add(Store *store, int64_t sequence, Error *error)
{
    int64_t last = path_last_number(store_path(store), SUFFIX);
    Path path = numbered(store, last);
    if (last > 0 && is_up_to_date(&path, store, sequence)) {
        return true;
    }
    path = numbered(store, last + 1);
    if (!store_copy_at_once(store, path.text, error)) {
        return FAIL_IN(error, "its old database cannot be kept aside");
    }
    log_message(LOG_INFO, "has kept its database, as of write %s, in %s",
                units_format_count(sequence).text, path.text);
    unlink(numbered(store, last + 1 - KEPT_MAX).text);
    return true;
}
