#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>

#include "client/replay/private_daemon.h"
#include "tests/benchmark/benchmark.h"

enum {
    IN_FLIGHT_MAX = 2048,
    ROWS_PER_COMMIT = 512,
};

static bool send_submit(Fairshare *client, const TraceJob *job, Error *error)
{
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    size.cores = job->cores;
    Fairshare__V1__SubmitEvent submit = FAIRSHARE__V1__SUBMIT_EVENT__INIT;
    submit.project = job->user->project->entity.name;
    submit.user = job->user->entity.name;
    submit.size = &size;
    submit.time_limit = job->time_limit;
    ShortText id = units_format("%zu", (size_t)job->id);
    Fairshare__V1__JobEvent event = FAIRSHARE__V1__JOB_EVENT__INIT;
    event.id = id.text;
    event.kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
    event.submit = &submit;
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    request.events = (Fairshare__V1__JobEvent *[]){&event};
    request.n_events = 1;
    return fairshare_send(client, &request.base, NULL) == FAIRSHARE_OK || fail_call(client, error);
}

static bool receive_acknowledgement(Fairshare *client, Error *error)
{
    FairshareReply reply;
    if (fairshare_receive(client, FAIRSHARE_FOREVER, &reply) != FAIRSHARE_OK) {
        return fail_call(client, error);
    }
    bool is_new = ((Fairshare__V1__ReportEventsResponse *)reply.response)->results[0]->changed;
    fairshare_free(reply.response);
    return is_new || FAIL(error, ERROR_INTERNAL, "a submit made no job");
}

/* Each job is a request of its own, with its own key and its own reply. */
static bool time_submits(Fairshare *client, const Trace *workload, double *seconds, Error *error)
{
    size_t count = workload->jobs.count;
    double began = seconds_now();
    for (size_t i = 0; i < count + IN_FLIGHT_MAX; i++) {
        if ((i < count && !send_submit(client, &workload->jobs.items[i], error)) ||
            (i >= IN_FLIGHT_MAX && !receive_acknowledgement(client, error))) {
            return false;
        }
    }
    *seconds = seconds_now() - began;
    return true;
}

static bool insert_job(sqlite3_stmt *insert, const TraceJob *job)
{
    sqlite3_bind_text(insert, 1, units_format("%zu", (size_t)job->id).text, -1,
                      SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr): SQLite's own
    sqlite3_bind_int64(insert, 2, job->user->entity.id);
    sqlite3_bind_int64(insert, 3, job->cores);
    sqlite3_bind_int64(insert, 4, job->time_limit);
    return sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK;
}

static bool execute(sqlite3 *database, const char *sql)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool time_bare_inserts(const char *directory, const Trace *workload, double *seconds,
                              Error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/bare.db", directory);
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    bool is_going =
        sqlite3_open(path, &database) == SQLITE_OK &&
        execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                          "CREATE TABLE jobs (id TEXT UNIQUE, user, cores, time_limit); BEGIN") &&
        sqlite3_prepare_v2(database, "INSERT INTO jobs VALUES (?, ?, ?, ?)", -1, &insert, NULL) ==
            SQLITE_OK;
    double began = seconds_now();
    for (size_t i = 0; is_going && i < workload->jobs.count; i++) {
        is_going = insert_job(insert, &workload->jobs.items[i]) &&
                   ((i + 1) % ROWS_PER_COMMIT != 0 || execute(database, "COMMIT; BEGIN"));
    }
    is_going = (is_going && execute(database, "COMMIT")) ||
               FAIL(error, ERROR_INTERNAL, "%s", sqlite3_errmsg(database));
    *seconds = seconds_now() - began;
    sqlite3_finalize(insert);
    sqlite3_close(database);
    return is_going;
}

bool measure_submits(const Trace *workload, Error *error)
{
    Overrides settings = {0};
    PrivateDaemon daemon = {0};
    double daemon_seconds = 0;
    double bare_seconds = 0;
    bool is_right = overrides_assign(&settings, "tree.auto_create=true", error) &&
                    private_daemon_start(&daemon, &settings, REPLAY_EPOCH, error) &&
                    add_partition(daemon.client, workload->cores, error) &&
                    time_submits(daemon.client, workload, &daemon_seconds, error) &&
                    time_bare_inserts(daemon.directory, workload, &bare_seconds, error);
    if (is_right) {
        printf("%s durable submits, pipelined, one to a request\n"
               "  fairshared                %10.0f a second\n"
               "  bare SQLite inserts       %10.0f a second\n",
               units_format_count(JOB_COUNT).text, JOB_COUNT / daemon_seconds,
               JOB_COUNT / bare_seconds);
    }
    private_daemon_stop(&daemon);
    overrides_clear(&settings);
    return is_right;
}
