#include "daemon/backup/rescue.h"

#include <sys/stat.h>
#include <unistd.h>

#include "daemon/os/log.h"
#include "daemon/store/copy.h"

struct Rescue {
    Committer *committer;
    Store *store;
    Supervisor *supervisor;
    FilesState handled_state; /* the latest state of the files that has been dealt with */
};

/* Unless its files are damaged, a member can restart and get what it lacks from its group. */
static bool can_catch_up(const Rescue *rescue)
{
    return commit_is_replicated(rescue->committer) &&
           store_status(rescue->store)->files != FILES_DAMAGED;
}

static Path rescued_path(const Rescue *rescue)
{
    return path_of(store_status(rescue->store)->path,
                   can_catch_up(rescue) ? ".saved" : RESCUED_SUFFIX);
}

static void save_state(Rescue *rescue, Error *remedy)
{
    Store *store = rescue->store;
    Path path = rescued_path(rescue);
    if (store_status(store)->files == FILES_LOG_MOVED && store_empty_log(store)) {
        error_set(remedy, ERROR_NONE, "nothing is lost, so restart the daemon");
        return;
    }
    supervisor_begin_loading(rescue->supervisor);
    Error failure;
    bool is_saved = store_copy_at_once(store, path.text, &failure);
    supervisor_end_loading(rescue->supervisor);
    if (!is_saved) {
        /* An empty file keeps the next start from using a damaged database. */
        mknod(path.text, S_IFREG | STORE_FILE_MODE, 0);
        error_set(remedy, ERROR_NONE,
                  "the state could not be saved beside it (%s); try fsctl backup before you stop "
                  "the daemon, and restore that or the latest backup",
                  failure.message);
        return;
    }
    /* With an empty log, a renamed database is complete, and no log is applied to a new file that
     * has taken its name. */
    store_empty_log(store);
    error_set(remedy, ERROR_NONE, "the state is saved as %s; %s", path.text,
              can_catch_up(rescue) ? "restart the daemon, and it catches up with its group"
                                   : "stop the daemon, and restore that with fairshared --restore");
}

static void check_files(void *context)
{
    Rescue *rescue = context;
    Error cause;
    FilesState state = store_check_files(rescue->store, &cause);
    if (state == rescue->handled_state) {
        return;
    }
    rescue->handled_state = state;
    if (state == FILES_IN_PLACE) {
        unlink(rescued_path(rescue).text); /* it would be out of date after the next write */
        return;
    }
    Error remedy;
    save_state(rescue, &remedy);
    Error reason;
    error_set(&reason, ERROR_UNAVAILABLE, "changes are refused because %s; %s", cause.message,
              remedy.message);
    commit_refuse_writes(rescue->committer, &reason);
}

Rescue *rescue_create(Committer *committer, Supervisor *supervisor)
{
    Rescue *rescue = memory_new(1, sizeof(*rescue));
    *rescue = (Rescue){committer, commit_store(committer), supervisor, FILES_IN_PLACE};
    commit_add_hook(committer, HOOK_CHECK_FILES, check_files, rescue);
    return rescue;
}

bool rescue_check_none_waits(const char *database_path, Error *error)
{
    char resolved[PATH_MAX];
    Path path = path_of(realpath(database_path, resolved) != NULL ? resolved : database_path,
                        RESCUED_SUFFIX);
    struct stat status;
    if (stat(path.text, &status) != 0) {
        return true;
    }
    return FAIL(error, ERROR_FAILED_PRECONDITION,
                "the database's files were removed or damaged beneath a daemon, which %s %s; "
                "restore %s with fairshared --restore, or move that file away to go on with the "
                "database as it is",
                status.st_size > 0 ? "saved its state as" : "could not save its state in",
                path.text, status.st_size > 0 ? "it" : "a backup");
}
