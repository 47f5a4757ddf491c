/* Runs a year of jobs through the daemon, then times the reports on it. */
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>

#include "client/replay/private_daemon.h"
#include "proto/codec/json.h"
#include "tests/benchmark/benchmark.h"

enum {
    YEAR_PROJECTS = 1000,
    YEAR_USERS = 10000,
    DAY_COUNT = 365,
    JOBS_PER_BATCH = 3000,
    CORES_PER_JOB = 4,
    RUN_TIME = 600,
};

#define YEAR_START INT64_C(1782864000) /* 2026-07-01 */

typedef struct {
    Fairshare *client;
    Arena arena;
    int64_t job_count; /* so far */
    Error *error;
} Year;

static ProtobufCMessage *call(Year *year, const void *request)
{
    ProtobufCMessage *response = NULL;
    if (fairshare_call(year->client, request, &response) != FAIRSHARE_OK) {
        error_set(year->error, ERROR_INTERNAL, "%s", fairshare_error_message(year->client));
    }
    arena_reset(&year->arena);
    return response;
}

static bool call_and_forget(Year *year, const void *request)
{
    ProtobufCMessage *response = call(year, request);
    bool is_done = response != NULL;
    fairshare_free(response);
    return is_done;
}

static void *request_of(Year *year, const ProtobufCMessageDescriptor *type, const char *text)
{
    json_t *json = json_loads(text, 0, NULL);
    Problem unused;
    void *request = message_from_json(&year->arena, type, json, &unused);
    json_decref(json);
    return request;
}

#define REQUEST_OF(year, name, text)                                                               \
    request_of(year, &fairshare__v1__##name##_request__descriptor, text)

static bool set_up_site(Year *year)
{
    bool is_going = call_and_forget(
        year, REQUEST_OF(year, add_partition,
                         "{\"name\": \"batch\", \"edit\": {\"capacity\": {\"cores\": 4096}}}"));
    for (int i = 0; is_going && i < YEAR_PROJECTS; i++) {
        ShortText text = units_format("{\"name\": \"p%d\", \"allocation\": 1e9}", i);
        is_going = call_and_forget(year, REQUEST_OF(year, add_project, text.text));
    }
    return is_going;
}

/* Users take turns, so that as many as can be have usage on every day. */
static void add_job(Year *year, int64_t start_time, Fairshare__V1__JobEvent **events)
{
    Arena *arena = &year->arena;
    int user = (int)(year->job_count % YEAR_USERS);
    char *id = arena_copy_text(arena, units_format("%09zu", (size_t)year->job_count++).text);
    for (int i = 0; i < 3; i++) {
        events[i] = ARENA_MESSAGE(arena, job_event);
        events[i]->id = id;
        events[i]->time = start_time;
    }
    events[0]->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
    events[0]->submit = ARENA_MESSAGE(arena, submit_event);
    events[0]->submit->project =
        arena_copy_text(arena, units_format("p%d", user % YEAR_PROJECTS).text);
    events[0]->submit->user = arena_copy_text(arena, units_format("u%d", user).text);
    events[0]->submit->size = ARENA_MESSAGE(arena, resources);
    events[0]->submit->size->cores = CORES_PER_JOB;
    events[0]->submit->time_limit = RUN_TIME;
    events[1]->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_START;
    events[1]->start = ARENA_MESSAGE(arena, start_event);
    events[2]->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_FINISH;
    events[2]->finish = ARENA_MESSAGE(arena, finish_event);
    events[2]->time += RUN_TIME;
}

static bool run_day(Year *year, int64_t day, int64_t jobs_by_its_end)
{
    int64_t noon = YEAR_START + day * SECONDS_PER_DAY + SECONDS_PER_DAY / 2;
    ShortText time = units_format("{\"time\": %zu}", (size_t)(noon + RUN_TIME));
    bool is_going = call_and_forget(year, REQUEST_OF(year, set_clock, time.text));
    while (is_going && year->job_count < jobs_by_its_end) {
        Fairshare__V1__JobEvent *events[3 * JOBS_PER_BATCH];
        Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
        request.events = events;
        for (; request.n_events < COUNT_OF(events) && year->job_count < jobs_by_its_end;
             request.n_events += 3) {
            add_job(year, noon, &events[request.n_events]);
        }
        is_going = call_and_forget(year, &request);
    }
    return is_going;
}

/* `total` is what a report's usage must come to, or 0. */
static bool time_call(Year *year, const char *name, const void *request, int64_t total)
{
    double began = seconds_now();
    ProtobufCMessage *response = call(year, request);
    printf("  %-44s%8.3f s\n", name, seconds_now() - began);
    bool is_right = response != NULL &&
                    (total == 0 || ((Fairshare__V1__GetReportResponse *)response)->usage == total ||
                     FAIL(year->error, ERROR_INTERNAL, "%s: the total is wrong", name));
    fairshare_free(response);
    return is_right;
}

static bool time_sum_over_runs(const char *directory, Error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/replay.db", directory);
    sqlite3 *database = NULL;
    double began = seconds_now();
    bool is_done =
        (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
         sqlite3_exec(database, "SELECT membership, sum(usage) FROM settlements GROUP BY 1", NULL,
                      NULL, NULL) == SQLITE_OK) ||
        FAIL(error, ERROR_INTERNAL, "%s", sqlite3_errmsg(database));
    printf("  %-44s%8.3f s\n", "baseline: SQL over the runs, by user", seconds_now() - began);
    sqlite3_close(database);
    return is_done;
}

static bool time_reports(Year *year)
{
    int64_t total = year->job_count * CORES_PER_JOB * RUN_TIME;
    printf("A year of %s jobs of %s users\n", units_format_count(year->job_count).text,
           units_format_count(YEAR_USERS).text);
    return time_call(year, "report by project", REQUEST_OF(year, get_report, "{}"), total) &&
           time_call(
               year, "report by user and month",
               REQUEST_OF(year, get_report, "{\"by\": [\"GROUPING_USER\", \"GROUPING_MONTH\"]}"),
               total) &&
           time_call(year, "report by user, less the first and last day",
                     REQUEST_OF(year, get_report,
                                "{\"by\": [\"GROUPING_USER\"], "
                                "\"first_day\": \"2026-07-02\", \"last_day\": \"2027-06-29\"}"),
                     0) &&
           time_call(year, "statement", REQUEST_OF(year, get_statement, "{\"project\": \"p1\"}"),
                     0) &&
           time_call(year, "closing eleven months", REQUEST_OF(year, run_jeopardy, "{}"), 0);
}

bool measure_year(int64_t job_count, Error *error)
{
    Overrides settings = {0};
    PrivateDaemon daemon = {0};
    bool is_going = overrides_assign(&settings, "tree.auto_create=true", error) &&
                    private_daemon_start(&daemon, &settings, YEAR_START, error);
    Year year = {.client = daemon.client, .error = error};
    is_going = is_going && set_up_site(&year);
    for (int64_t day = 0; is_going && day < DAY_COUNT; day++) {
        is_going = run_day(&year, day, job_count * (day + 1) / DAY_COUNT);
    }
    is_going = is_going && time_reports(&year) && time_sum_over_runs(daemon.directory, error);
    arena_free(&year.arena);
    private_daemon_stop(&daemon);
    overrides_clear(&settings);
    return is_going;
}
