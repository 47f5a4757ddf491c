#include "daemon/backup/leave_group.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/backup/revocations.h"
#include "daemon/store/store.h"

static bool remove_mark(Store *store, Error *error)
{
    Database *database = store_database(store);
    bool is_member = journal_mark_load(database).group_id != 0;
    int64_t sequence = database_integer(database, "SELECT sequence FROM engine");
    Revocations revocations = {0};
    if (is_member) {
        Path place = path_of(store_path(store), "");
        revocations_copy_from_aside(&revocations, database, &place);
    }
    database_execute(database, "DELETE FROM journal_mark");
    if (!database_check(database, error)) {
        return FAIL_IN(error, "cannot change %s", store_path(store));
    }
    revocations_print(&revocations);
    if (is_member) {
        printf("%s is now a single daemon's, as of write %s\n"
               "Stop the other members, remove etcd.endpoints from the config file, and start the "
               "daemon.\n",
               store_path(store), units_format_count(sequence).text);
    } else {
        printf("%s is a single daemon's already\n", store_path(store));
    }
    return true;
}

bool leave_group(const char *database_path, Error *error)
{
    if (access(database_path, F_OK) != 0) {
        return FAIL(error, ERROR_NOT_FOUND, "cannot open the database %s: %s; give another --db",
                    database_path, strerror(errno));
    }
    Store *store = store_open(database_path, error);
    bool has_left = store != NULL && remove_mark(store, error);
    store_close(store);
    return has_left;
}
