#include "daemon/reads/readers.h"

#include <stdatomic.h>
#include <utlist.h>

#include "daemon/os/log.h"
#include "daemon/os/worker.h"

enum {
    STEPS_BETWEEN_LOOKS = 1000
};

/* A thread and its connection, which the loop may use while there is no report. */
typedef struct {
    Database database;
    Worker *worker;
    struct Report *report;
    int64_t log_size_before;
    atomic_bool is_ended;
    bool has_low_priority; /* only the thread uses this */
} ReaderThread;

typedef struct Report {
    WorkItem work;
    Readers *owner;
    ReaderThread *reader;
    DeferredReply deferred;
    Caller caller;
    int64_t round; /* the lowest goes first. A guest has one report in each; others are in 0 */
    ReportPreparation *prepare; /* or NULL */
    ReportFunction *function;
    const void *input;
    Arena arena;
    Reply reply;
    Error error;
    struct Report *prev, *next; /* while it waits */
} Report;

struct Readers {
    Committer *committer;
    Store *store;
    const HostSettings *host;
    Error log_warning;
    ReaderThread for_reports;
    ReaderThread for_whole_reads;
    Report *waiting;
    int64_t round; /* the latest of the guests' rounds that has begun */
};

static void write_report(WorkItem *work)
{
    Report *report = (Report *)work;
    if (!report->reader->has_low_priority) {
        worker_lower_priority();
        report->reader->has_low_priority = true;
    }
    Database *database = &report->reader->database;
    const ProtobufCMessage *response = report->function(database, report->input, &report->arena);
    if (database_check(database, &report->error)) {
        report->reply.body = arena_pack(&report->arena, response);
    } else {
        error_add_context(&report->error, "cannot read the history");
        report->reply.error = &report->error;
    }
}

static void free_report(Report *report)
{
    arena_free(&report->arena);
    free(report);
}

static void begin_report(const Readers *readers, Report *report)
{
    ReaderThread *reader = report->reader;
    bool is_log_long = store_log_is_long(readers->store);
    if (is_log_long || report->prepare != NULL) {
        commit_catch_up(readers->committer);
    }
    if (is_log_long) {
        store_checkpoint(readers->store);
    }
    /* A transaction sees the database as it is at its first read. */
    database_execute(&reader->database, "BEGIN");
    database_integer(&reader->database, "SELECT sequence FROM engine");
    if (report->prepare != NULL) {
        report->input = report->prepare(commit_engine(readers->committer),
                                        commit_sequence(readers->committer), &report->arena);
    }
    reader->report = report;
    reader->log_size_before = store_status(readers->store)->log_size;
    worker_add(reader->worker, &report->work);
}

/* Also drops the reports whose callers have hung up. */
static Report *find_next_report(Readers *readers)
{
    Report *first = NULL;
    Report *at = NULL;
    Report *next = NULL;
    DL_FOREACH_SAFE(readers->waiting, at, next) {
        if (connection_output(at->deferred.connections, at->deferred.address.connection_id) ==
            NULL) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list has this item */
            DL_DELETE(readers->waiting, at);
            free_report(at);
        } else if (at->reader->report == NULL && (first == NULL || at->round < first->round)) {
            first = at;
        }
    }
    return first;
}

/* The commit path must be idle. A read of the whole database too begins only between two reports.
 * Otherwise reads could overlap for ever, and the log would never be reset. */
static void begin_next(void *context)
{
    Readers *readers = context;
    Report *report = NULL;
    while ((report = find_next_report(readers)) != NULL && readers->for_reports.report == NULL) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list has this item */
        DL_DELETE(readers->waiting, report);
        readers->round = amount_max(readers->round, report->round);
        begin_report(readers, report);
    }
}

static void end_transaction(ReaderThread *reader)
{
    reader->report = NULL;
    reader->is_ended = false;
    if (!sqlite3_get_autocommit(reader->database.handle)) {
        database_execute(&reader->database, "ROLLBACK");
    }
}

static void send_report(WorkItem *work, bool is_wanted)
{
    Report *report = (Report *)work;
    Readers *readers = report->owner;
    if (is_wanted && report->reader->is_ended) {
        error_set(&report->error, ERROR_RESOURCE_EXHAUSTED,
                  "the read was ended because over %s of changes had to wait for it in the "
                  "database's log; ask for less, try at a quieter time, or raise "
                  "database.log_limit",
                  units_format_memory(readers->host->log_limit_mib).text);
        report->reply = (Reply){.error = &report->error};
    }
    if (is_wanted) {
        end_transaction(report->reader);
        deferred_reply_send(&report->deferred, &report->reply);
    }
    if (is_wanted && readers->waiting != NULL) {
        commit_then(readers->committer, begin_next, readers);
    }
    free_report(report);
}

static int is_ended(void *reader)
{
    return ((ReaderThread *)reader)->is_ended;
}

/* The flag ends later statements too. The interrupt reaches into SQLite's integrity check. */
static void end_read(ReaderThread *reader)
{
    if (reader->report != NULL) {
        reader->is_ended = true;
        sqlite3_interrupt(reader->database.handle);
    }
}

static bool open_reader(ReaderThread *reader, const char *path, struct event_base *loop,
                        Error *error)
{
    database_open(&reader->database, path, SQLITE_OPEN_READONLY);
    /* The first read opens the log. Do it now, before clients can take every file descriptor. */
    database_integer(&reader->database, "SELECT sequence FROM engine");
    if (database_check(&reader->database, error)) {
        sqlite3_progress_handler(reader->database.handle, STEPS_BETWEEN_LOOKS, is_ended, reader);
        reader->worker = worker_start(loop, error);
    }
    return reader->worker != NULL;
}

static void close_reader(ReaderThread *reader)
{
    end_read(reader);
    worker_stop(reader->worker);
    database_close(&reader->database);
}

/* Runs after each commit. It goes by the log's growth and not by its size, so that reports go on
 * while an outside program holds the log. */
static void end_long_reads(void *context)
{
    Readers *readers = context;
    ReaderThread *threads[] = {&readers->for_reports, &readers->for_whole_reads};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        int64_t growth = store_status(readers->store)->log_size - threads[i]->log_size_before;
        if (growth / MIB >= readers->host->log_limit_mib) {
            end_read(threads[i]);
        }
    }
}

Readers *readers_start(Committer *committer, struct event_base *loop, const HostSettings *host,
                       Error *error)
{
    Readers *readers = memory_new(1, sizeof(*readers));
    *readers = (Readers){committer, commit_store(committer), .host = host};
    const char *path = store_status(readers->store)->path;
    if (!open_reader(&readers->for_reports, path, loop, error) ||
        !open_reader(&readers->for_whole_reads, path, loop, error)) {
        error_add_context(error, "cannot start the reader of history");
        readers_stop(readers);
        return NULL;
    }
    commit_add_hook(committer, HOOK_STORED, end_long_reads, readers);
    return readers;
}

static int64_t next_round_of(const Readers *readers, const char *name)
{
    int64_t latest = readers->round;
    for (const Report *at = readers->waiting; at != NULL; at = at->next) {
        if (at->round > latest && strcmp(at->caller.name, name) == 0) {
            latest = at->round;
        }
    }
    return latest + 1;
}

static Report *add_report(Readers *readers, ReaderThread *reader, Call *call,
                          ReportFunction *function)
{
    Report *report = memory_new(1, sizeof(*report));
    *report = (Report){
        .work = {.perform = write_report, .finish = send_report},
        .caller = call->peer->caller,
        .round = call->is_guest ? next_round_of(readers, call->author) : 0,
        .owner = readers,
        .reader = reader,
        .deferred = call_defer(call),
        .function = function,
        .arena = *call->arena,
    };
    *call->arena = (Arena){0};
    DL_APPEND(readers->waiting, report);
    return report;
}

void readers_answer(Readers *readers, Call *call, ReportFunction *function, const void *input,
                    size_t input_size)
{
    Report *report = add_report(readers, &readers->for_reports, call, function);
    report->input = memcpy(arena_new(&report->arena, 1, input_size), input, input_size);
    begin_next(readers);
}

void readers_answer_at_length(Readers *readers, Call *call, ReportPreparation *prepare,
                              ReportFunction *function)
{
    add_report(readers, &readers->for_whole_reads, call, function)->prepare = prepare;
    begin_next(readers);
}

void readers_stop(Readers *readers)
{
    if (readers == NULL) {
        return;
    }
    close_reader(&readers->for_reports);
    close_reader(&readers->for_whole_reads);
    while (readers->waiting != NULL) {
        Report *report = readers->waiting;
        readers->waiting = report->next;
        free_report(report);
    }
    free(readers);
}

void readers_check_log(Readers *readers)
{
    Store *store = readers->store;
    Error *warning = &readers->log_warning;
    bool has_warned = warning->code != ERROR_NONE;
    int64_t limit_mib = readers->host->log_limit_mib;
    if (store_status(store)->log_size / MIB >= limit_mib) {
        store_checkpoint(store);
    }
    if (store_status(store)->log_size / MIB < limit_mib) {
        if (has_warned) {
            log_message(LOG_INFO, "the database's log is no longer held");
        }
        warning->code = ERROR_NONE;
        return;
    }
    /* The daemon's own reads are ended at the limit, so they cannot take the log to twice that. */
    bool is_reading =
        readers->for_reports.report != NULL || readers->for_whole_reads.report != NULL;
    bool may_be_own = is_reading && store_status(store)->log_size / MIB / 2 <= limit_mib + 1;
    if (has_warned || (!may_be_own && commit_refusal(readers->committer)->code == ERROR_NONE)) {
        error_set(warning, ERROR_RESOURCE_EXHAUSTED,
                  "the database's log has grown to %s, because another program keeps a read open; "
                  "end that program (fuser %s-shm names it)",
                  units_format_memory(store_status(store)->log_size / MIB).text,
                  store_status(store)->path);
        if (!has_warned) {
            log_message(LOG_WARNING, "%s", warning->message);
        }
    }
}

const Error *readers_log_warning(const Readers *readers)
{
    return &readers->log_warning;
}
