#include "daemon/reads/log_watch.h"

#include "daemon/daemon.h"
#include "daemon/os/log.h"

void log_watch_review(Daemon *daemon)
{
    Store *store = daemon->store;
    Error *warning = &daemon->log_warning;
    bool has_warned = warning->code != ERROR_NONE;
    int64_t limit_mib = daemon->host.log_limit_mib;
    if (store_log_size(store) / MIB >= limit_mib) {
        store_checkpoint(store);
    }
    if (store_log_size(store) / MIB < limit_mib) {
        if (has_warned) {
            log_message(LOG_INFO, "the database's log is no longer held");
        }
        warning->code = ERROR_NONE;
        return;
    }
    /* The daemon's own reads are ended at the limit, so they cannot take the log to twice that. */
    bool may_be_own =
        readers_is_reading(daemon->readers) && store_log_size(store) / MIB / 2 <= limit_mib + 1;
    if (has_warned || (!may_be_own && daemon->batch.failure.code == ERROR_NONE)) {
        error_set(warning, ERROR_RESOURCE_EXHAUSTED,
                  "the database's log has grown to %s, because another program keeps a read open; "
                  "end that program (fuser %s-shm names it)",
                  units_format_memory(store_log_size(store) / MIB).text, store_path(store));
        if (!has_warned) {
            log_message(LOG_WARNING, "%s", warning->message);
        }
    }
}
