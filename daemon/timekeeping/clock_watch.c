#include "daemon/timekeeping/clock_watch.h"

#include "daemon/os/log.h"
#include "daemon/store/job_lookup.h"
#include "lib/engine/commands/events.h"

enum {
    STOP_MAX = SECONDS_PER_DAY, /* a daemon that was stopped for longer sees a step */
    HOLDING_SECONDS = 15 * 60,  /* by then NTP has mended a clock that was wrong at boot */
    HELD_STEP_MAX = 21 * SECONDS_PER_DAY,
};

struct ClockWatch {
    Committer *committer;
    Clock *clock;
    Connections *connections;
    ClockDoubt *doubt;  /* the store's */
    int64_t held_since; /* the daemon's time since which the step has had its present size */
    Error warning;
};

static bool is_believed_if_held(int64_t step)
{
    return step > 0 && step <= HELD_STEP_MAX;
}

static void describe_step(int64_t step, Error *warning)
{
    error_set(warning, ERROR_UNAVAILABLE,
              "the system's clock is %s %s the daemon's time, and is not believed; set it right, "
              "or if it is right, %s%s",
              units_format_duration(llabs(step)).text, step > 0 ? "ahead of" : "behind",
              step > 0 ? "run fsctl clock confirm" : "stop the daemon and run fairshared --rewind",
              is_believed_if_held(step) ? " or wait up to 15 minutes" : "");
}

/* Brings the doubt and the warning up to date. It runs before the engine's time moves on. */
static void check_clock(void *context)
{
    ClockWatch *watch = context;
    ClockDoubt *doubt = watch->doubt;
    ClockReading reading = clock_read(watch->clock);
    bool has_warned = watch->warning.code != ERROR_NONE;
    if (reading.step == 0) {
        if (has_warned) {
            log_message(LOG_INFO, "the daemon's time follows the system's clock again");
        }
        *doubt = (ClockDoubt){0};
        watch->warning.code = ERROR_NONE;
        connections_set_warning(watch->connections, NULL);
        return;
    }
    if (doubt->step == 0) {
        /* The doubt begins in a new second, so that events after the step differ in time from those
         * before. */
        doubt->since = engine_now(commit_engine(watch->committer)) + 1;
        if (reading.time < doubt->since) {
            clock_count_from(watch->clock, doubt->since);
        }
    }
    if (!has_warned || llabs(reading.step - doubt->step) > CLOCK_AHEAD_MAX) {
        watch->held_since = reading.time;
    }
    doubt->step = reading.step;
    describe_step(reading.step, &watch->warning);
    connections_set_warning(watch->connections, watch->warning.message);
    if (!has_warned) {
        log_message(LOG_WARNING, "%s", watch->warning.message);
    }
}

static void warn_of_manual_time(int64_t manual_time, int64_t engine_time)
{
    int64_t system_time = clock_read_ms(CLOCK_REALTIME) / 1000;
    if (engine_time != 0 && manual_time > amount_max(engine_time, system_time)) {
        log_message(LOG_WARNING,
                    "--manual-clock moves this database from %s into the future, to %s; if it is "
                    "not a trial, stop the daemon and run fairshared --rewind",
                    units_format_time(engine_time).text, units_format_time(manual_time).text);
    }
}

static bool is_short_stop(int64_t from, int64_t until)
{
    return until >= from && until - from <= STOP_MAX;
}

void clock_watch_resume(ClockWatch *watch)
{
    int64_t time = engine_now(commit_engine(watch->committer));
    if (time == 0) {
        return; /* a new database has no time to go by */
    }
    int64_t system_time = clock_read_ms(CLOCK_REALTIME) / 1000;

    /* A clock in doubt still tells how long the daemon was stopped, unless it was set meanwhile. */
    int64_t without_step = system_time - watch->doubt->step;
    if (is_short_stop(time - CLOCK_AHEAD_MAX, without_step)) {
        time = amount_max(time, without_step);
    } else if (is_short_stop(time, system_time)) {
        time = system_time;
    }
    clock_count_from(watch->clock, time);
    check_clock(watch);
}

ClockWatch *clock_watch_create(Committer *committer, Clock *clock, Connections *connections)
{
    ClockWatch *watch = memory_new(1, sizeof(*watch));
    *watch = (ClockWatch){committer, clock, connections,
                          .doubt = &store_cache(commit_store(committer))->doubt};
    commit_add_hook(committer, HOOK_CHECK_CLOCK, check_clock, watch);
    if (clock->is_manual) {
        warn_of_manual_time(clock->manual_time, engine_now(commit_engine(committer)));
    }
    clock_watch_resume(watch);
    return watch;
}

static bool believe_step(ClockWatch *watch, Error *error)
{
    int64_t seconds = commit_latest_time(watch->committer) - commit_time(watch->committer);
    Fairshare__V1__ClockStep step = FAIRSHARE__V1__CLOCK_STEP__INIT;
    step.since = watch->doubt->since;
    step.seconds = seconds;
    if (!commit_issue(watch->committer, &step.base, error)) {
        return false;
    }
    log_message(LOG_INFO, "a step of the clock by %s is now believed",
                units_format_duration(seconds).text);
    check_clock(watch);
    return true;
}

void clock_watch_tick(ClockWatch *watch)
{
    check_clock(watch);
    int64_t step = watch->doubt->step;
    int64_t now = commit_time(watch->committer);
    Error unused; /* after a failure, the next tick tries again */
    if (step == 0) {
        clock_count_from(watch->clock, now);
    } else if (!commit_check_leads(watch->committer, &unused)) {
        watch->held_since = now;
    } else if (is_believed_if_held(step) && now - watch->held_since >= HOLDING_SECONDS) {
        believe_step(watch, &unused);
    }
}

bool clock_watch_confirm(ClockWatch *watch, Error *error)
{
    ClockReading reading = clock_read(watch->clock);
    int64_t lead = commit_time(watch->committer) - (reading.time + reading.step);
    if (lead > CLOCK_ROUNDING) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "the daemon's time is %s ahead of the clock, and cannot go back while it runs; "
                    "%sstop it, and run fairshared --rewind",
                    units_format_duration(lead).text,
                    reading.step == 0 ? "wait for the clock to catch up, or " : "");
    }
    return reading.step == 0 || believe_step(watch, error);
}

/* Whether an event is dated by the clock that is in doubt. The engine refuses later dates. */
static bool is_dated_ahead(const ClockWatch *watch,
                           const Fairshare__V1__ReportEventsRequest *request)
{
    int64_t from = commit_time(watch->committer) + CLOCK_AHEAD_MAX;
    int64_t until = commit_latest_time(watch->committer) + CLOCK_LEAD_MAX;
    for (size_t i = 0; i < request->n_events; i++) {
        int64_t time = amount_max(request->events[i]->time, request->events[i]->submit_time);
        if (time > from && time <= until) {
            return true;
        }
    }
    return false;
}

static bool needs_true_date(const ClockWatch *watch, const ProtobufCMessage *request)
{
    static const ProtobufCMessageDescriptor *const types[] = {
        &fairshare__v1__run_jeopardy_request__descriptor,
        &fairshare__v1__import_history_request__descriptor,
        &fairshare__v1__import_awards_request__descriptor,
        &fairshare__v1__import_tree_request__descriptor,
        &fairshare__v1__add_entry_request__descriptor,
        &fairshare__v1__add_usage_request__descriptor,
        &fairshare__v1__refund_usage_request__descriptor,
        &fairshare__v1__add_booking_request__descriptor,
        &fairshare__v1__add_token_request__descriptor,
        &fairshare__v1__archive_jobs_request__descriptor,
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (request->descriptor == types[i]) {
            return true;
        }
    }
    if (request->descriptor == &fairshare__v1__add_project_request__descriptor) {
        return ((const Fairshare__V1__AddProjectRequest *)request)->allocation != 0;
    }
    return request->descriptor == &fairshare__v1__report_events_request__descriptor &&
           watch->doubt->step > 0 && is_dated_ahead(watch, (const void *)request);
}

bool clock_watch_admit(ClockWatch *watch, const Call *call)
{
    check_clock(watch);
    if (watch->doubt->step == 0 || !needs_true_date(watch, call->request)) {
        return true;
    }
    *call->error = watch->warning;
    return FAIL_IN(call->error, "this needs the true date, and must be sent again later");
}

const Error *clock_watch_warning(const ClockWatch *watch)
{
    return &watch->warning;
}

/* --- The command ClockStep --- */

/* An event that came without a date while the step was in doubt got the daemon's time, which was
 * too early. So the command also moves the starts and ends of runs that were dated in that way. */

/* The jobs whose settled runs are moved, one job in each step of the command. */
typedef struct {
    ARRAY(int64_t) serials;
    size_t next;
} MovedJobs;

static void move_next_job(Call *call, void *state)
{
    const Fairshare__V1__ClockStep *step = call->request;
    MovedJobs *jobs = state;
    if (jobs->next == jobs->serials.count) {
        ARRAY_FREE(jobs->serials);
        return;
    }
    JobHistory history =
        job_history_load_job(call->database, call->engine, jobs->serials.items[jobs->next++]);
    undated_runs_shift_settled(call->engine, &history, step->since, step->seconds);
    job_history_free(&history);
    call_continue(call, move_next_job, jobs);
}

static void find_settled_runs(Call *call, void *state)
{
    const Fairshare__V1__ClockStep *step = call->request;
    MovedJobs *jobs = state;
    Query query = query_begin(call->database,
                              "SELECT DISTINCT job FROM settlements "
                              "INDEXED BY settlements_by_end WHERE end_time >= ?",
                              step->since);
    while (query_next_row(&query)) {
        ARRAY_PUSH(jobs->serials, query_integer(&query));
    }
    move_next_job(call, jobs);
}

bool clock_step_apply(Call *call, void *clock)
{
    const Fairshare__V1__ClockStep *step = call->request;
    engine_advance(call->engine, engine_now(call->engine) + step->seconds);
    clock_count_from(clock, engine_now(call->engine));
    undated_runs_shift_open(call->engine, step->since, step->seconds);
    call_continue(call, find_settled_runs, arena_new(call->arena, 1, sizeof(MovedJobs)));
    return true;
}
