#include "daemon/work/reporter.h"

#include "daemon/work/worker.h"

struct Reporter {
    Database database;
    Worker *worker;
};

typedef struct {
    Chore chore;
    Database *database;
    Promise promise;
    ReportFunction *function;
    void *input;
    Arena arena;
    Reply reply;
    Error error;
} Report;

static void write_report(Chore *chore)
{
    Report *report = (Report *)chore;
    Database *database = report->database;
    database_execute(database, "BEGIN");
    const ProtobufCMessage *response = report->function(database, report->input, &report->arena);
    if (database_check(database, &report->error)) {
        report->reply.body = arena_pack(&report->arena, response);
    } else {
        error_add_context(&report->error, "cannot read the history");
        report->reply.error = &report->error;
    }
    if (!sqlite3_get_autocommit(database->handle)) {
        database_execute(database, "ROLLBACK");
    }
}

static void send_report(Chore *chore, bool is_wanted)
{
    Report *report = (Report *)chore;
    if (is_wanted) {
        promise_keep(&report->promise, &report->reply);
    }
    arena_free(&report->arena);
    free(report);
}

Reporter *reporter_start(struct event_base *loop, const char *database_path, Error *error)
{
    Reporter *reporter = memory_new(1, sizeof(*reporter));
    database_open(&reporter->database, database_path, SQLITE_OPEN_READONLY);
    /* The first read opens the log. Later, clients may have taken every descriptor. */
    database_integer(&reporter->database, "SELECT sequence FROM engine");
    if (database_check(&reporter->database, error)) {
        reporter->worker = worker_start(loop, error);
    }
    if (reporter->worker == NULL) {
        error_add_context(error, "cannot start the reader of history");
        database_close(&reporter->database);
        free(reporter);
        return NULL;
    }
    return reporter;
}

void reporter_answer(Reporter *reporter, Call *call, ReportFunction *function, const void *input,
                     size_t input_size)
{
    Report *report = memory_new(1, sizeof(*report));
    *report = (Report){
        .chore = {write_report, send_report, .is_urgent = !call->is_guest},
        .database = &reporter->database,
        .promise = call_promise(call),
        .function = function,
        .arena = *call->arena,
    };
    *call->arena = (Arena){0};
    report->input = memcpy(arena_new(&report->arena, 1, input_size), input, input_size);
    worker_add(reporter->worker, &report->chore);
}

void reporter_stop(Reporter *reporter)
{
    if (reporter == NULL) {
        return;
    }
    sqlite3_interrupt(reporter->database.handle);
    worker_stop(reporter->worker);
    database_close(&reporter->database);
    free(reporter);
}
