#include "daemon/work/reporter.h"

#include <errno.h>
#include <event2/event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

typedef struct Report {
    Promise promise;
    ReportFunction *function;
    void *input;
    Arena arena;
    Reply reply;
    Error error;
    struct Report *next;
} Report;

struct Reporter {
    Database database;
    pthread_t thread;
    int bell; /* rung when a report is done */
    struct event *rung;

    pthread_mutex_t mutex; /* guards what follows */
    pthread_cond_t has_work;
    Report *waiting;
    Report *done;
    bool is_stopping;
};

static void write_report(Database *database, Report *report)
{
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

static void *work(void *context)
{
    Reporter *reporter = context;
    pthread_mutex_lock(&reporter->mutex);
    while (!reporter->is_stopping) {
        Report *report = reporter->waiting;
        if (report == NULL) {
            pthread_cond_wait(&reporter->has_work, &reporter->mutex);
            continue;
        }
        reporter->waiting = report->next;
        pthread_mutex_unlock(&reporter->mutex);
        write_report(&reporter->database, report);
        pthread_mutex_lock(&reporter->mutex);
        LL_APPEND(reporter->done, report);
        eventfd_write(reporter->bell, 1);
    }
    pthread_mutex_unlock(&reporter->mutex);
    return NULL;
}

static void free_reports(Report *reports)
{
    while (reports != NULL) {
        Report *next = reports->next;
        arena_free(&reports->arena);
        free(reports);
        reports = next;
    }
}

static void on_bell(evutil_socket_t bell, short what, void *context)
{
    (void)what;
    Reporter *reporter = context;
    eventfd_t rings = 0;
    eventfd_read(bell, &rings);
    pthread_mutex_lock(&reporter->mutex);
    Report *done = reporter->done;
    reporter->done = NULL;
    pthread_mutex_unlock(&reporter->mutex);
    for (const Report *report = done; report != NULL; report = report->next) {
        promise_keep(&report->promise, &report->reply);
    }
    free_reports(done);
}

/* Signals are the loop's business. */
static bool start_thread(Reporter *reporter, Error *error)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int cause =
        reporter->bell < 0 ? errno : pthread_create(&reporter->thread, NULL, work, reporter);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return cause == 0 || FAIL(error, ERROR_UNAVAILABLE, "%s", strerror(cause));
}

static void release(Reporter *reporter)
{
    database_close(&reporter->database);
    close(reporter->bell);
    free(reporter);
}

Reporter *reporter_start(struct event_base *loop, const char *database_path, Error *error)
{
    Reporter *reporter = memory_new(1, sizeof(*reporter));
    pthread_mutex_init(&reporter->mutex, NULL);
    pthread_cond_init(&reporter->has_work, NULL);
    database_open(&reporter->database, database_path, SQLITE_OPEN_READONLY);
    /* The first read opens the log. Later, clients may have taken every descriptor. */
    database_integer(&reporter->database, "SELECT sequence FROM engine");
    reporter->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!database_check(&reporter->database, error) || !start_thread(reporter, error)) {
        error_add_context(error, "cannot start the reader of history");
        release(reporter);
        return NULL;
    }
    reporter->rung = event_new(loop, reporter->bell, EV_READ | EV_PERSIST, on_bell, reporter);
    event_add(reporter->rung, NULL);
    return reporter;
}

void reporter_answer(Reporter *reporter, Call *call, ReportFunction *function, const void *input,
                     size_t input_size)
{
    Report *report = memory_new(1, sizeof(*report));
    report->promise = call_promise(call);
    report->function = function;
    report->input = memcpy(arena_new(&report->arena, 1, input_size), input, input_size);
    pthread_mutex_lock(&reporter->mutex);
    LL_APPEND(reporter->waiting, report);
    pthread_cond_signal(&reporter->has_work);
    pthread_mutex_unlock(&reporter->mutex);
}

void reporter_stop(Reporter *reporter)
{
    if (reporter == NULL) {
        return;
    }
    pthread_mutex_lock(&reporter->mutex);
    reporter->is_stopping = true;
    pthread_cond_signal(&reporter->has_work);
    pthread_mutex_unlock(&reporter->mutex);
    sqlite3_interrupt(reporter->database.handle);
    pthread_join(reporter->thread, NULL);
    free_reports(reporter->waiting);
    free_reports(reporter->done);
    event_free(reporter->rung);
    release(reporter);
}
