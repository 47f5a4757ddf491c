/* fairshared on a disk that fails. The fields of Fault come from FAULT_* in the environment. */
#include "daemon/os/log.h"
#include "daemon/wiring.h"
#include "tests/e2e/faults/disk/faulty_vfs.h"

static int64_t number_from(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    return text != NULL ? strtoll(text, NULL, 10) : otherwise;
}

static Fault read_fault(void)
{
    const char *lasting = getenv("FAULT_LASTING");
    return (Fault){
        .trace_path = getenv("FAULT_TRACE"),
        .error = (int)number_from("FAULT_ERROR", 0),
        .number = number_from("FAULT_NUMBER", -1),
        .file = getenv("FAULT_FILE"),
        .lasting = lasting != NULL ? lasting : "",
        .landing = number_from("FAULT_LANDING", 0),
    };
}

static int checkpoint_early(void *store, sqlite3 *handle, const char *name, int pages)
{
    (void)handle;
    (void)name;
    if (pages >= 20) {
        store_checkpoint(store);
    }
    return SQLITE_OK;
}

/* So that a few writes see it checkpointed, begun again and cut back, as thousands otherwise do. */
static void keep_log_short(Store *store)
{
    sqlite3_wal_hook(store_database(store)->handle, checkpoint_early, store);
    database_execute(store_database(store), "PRAGMA journal_size_limit = 50000");
}

int main(int argc, char **argv)
{
    Fault fault = read_fault();
    faulty_vfs_install(&fault);
    Options options;
    Error error;
    Daemon *daemon =
        options_parse(&options, argc, argv, &error) ? daemon_open(&options, &error) : NULL;
    int status = EXIT_FAILURE;
    if (daemon != NULL) {
        keep_log_short(daemon->store);
        daemon_serve(daemon);
        daemon_close(daemon);
        status = EXIT_SUCCESS;
    } else {
        log_message(LOG_ERR, "%s", error.message);
    }
    ARRAY_FREE(options.assignments);
    return status;
}
