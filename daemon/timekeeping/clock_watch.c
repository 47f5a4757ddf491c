#include "daemon/timekeeping/clock_watch.h"

#include "daemon/commit/command.h"
#include "daemon/daemon.h"
#include "daemon/os/log.h"
#include "daemon/timekeeping/undated_runs.h"
#include "lib/engine/commands/events.h"

enum {
    STOP_MAX = SECONDS_PER_DAY, /* a longer stop counts as a step */
    HOLDING_SECONDS = 15 * 60,  /* by then NTP has mended a clock that was wrong at boot */
    HELD_STEP_MAX = 21 * SECONDS_PER_DAY,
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

void clock_watch_look(Daemon *daemon)
{
    ClockWatch *watch = &daemon->clock_watch;
    ClockDoubt *doubt = store_clock_doubt(daemon->store);
    ClockReading reading = clock_read(&daemon->clock);
    bool has_warned = watch->warning.code != ERROR_NONE;
    if (reading.step == 0) {
        if (has_warned) {
            log_message(LOG_INFO, "the daemon's time follows the system's clock again");
        }
        *doubt = (ClockDoubt){0};
        watch->warning.code = ERROR_NONE;
        connections_set_warning(daemon->connections, NULL);
        return;
    }
    if (doubt->step == 0) {
        /* A second of its own tells what came after the step from what came just before it. */
        doubt->since = engine_now(daemon->engine) + 1;
        if (reading.time < doubt->since) {
            clock_count_from(&daemon->clock, doubt->since);
        }
    }
    if (!has_warned || llabs(reading.step - doubt->step) > CLOCK_AHEAD_MAX) {
        watch->held_since = reading.time;
    }
    doubt->step = reading.step;
    describe_step(reading.step, &watch->warning);
    connections_set_warning(daemon->connections, watch->warning.message);
    if (!has_warned) {
        log_message(LOG_WARNING, "%s", watch->warning.message);
    }
}

static void warn_of_manual_time(const Daemon *daemon, int64_t system_time)
{
    int64_t time = daemon->clock.manual_time;
    bool is_starting = daemon->readers == NULL;
    if (is_starting && time > amount_max(engine_now(daemon->engine), system_time)) {
        log_message(LOG_WARNING,
                    "--manual-clock moves this database from %s into the future, to %s; if it is "
                    "not a trial, stop the daemon and run fairshared --rewind",
                    units_format_time(engine_now(daemon->engine)).text,
                    units_format_time(time).text);
    }
}

static bool is_short_stop(int64_t from, int64_t until)
{
    return until >= from && until - from <= STOP_MAX;
}

void clock_watch_resume(Daemon *daemon)
{
    int64_t time = engine_now(daemon->engine);
    if (time == 0) {
        return; /* a new database has no time to go by */
    }
    int64_t system_time = clock_read_ms(CLOCK_REALTIME) / 1000;
    if (daemon->clock.is_manual) {
        warn_of_manual_time(daemon, system_time);
    }
    /* A clock that was in doubt still tells how long the stop was, unless it has been set since. */
    int64_t without_step = system_time - store_clock_doubt(daemon->store)->step;
    if (is_short_stop(time - CLOCK_AHEAD_MAX, without_step)) {
        time = amount_max(time, without_step);
    } else if (is_short_stop(time, system_time)) {
        time = system_time;
    }
    clock_count_from(&daemon->clock, time);
    clock_watch_look(daemon);
}

static bool handle_clock_step(Call *call)
{
    const Fairshare__V1__ClockStep *step = call->request;
    engine_advance(call->engine, engine_now(call->engine) + step->seconds);
    undated_runs_move(call, step->since, step->seconds);
    clock_count_from(&call->daemon->clock, engine_now(call->engine));
    return true;
}

const Method clock_step_method = {"ClockStep", METHOD_ADMINISTERS, for_administrators,
                                  handle_clock_step};

static bool believe_step(Daemon *daemon, Error *error)
{
    int64_t seconds = daemon_latest_time(daemon) - daemon_time(daemon);
    Fairshare__V1__ClockStep step = FAIRSHARE__V1__CLOCK_STEP__INIT;
    step.since = store_clock_doubt(daemon->store)->since;
    step.seconds = seconds;
    if (!command_issue(daemon, &clock_step_method, &step.base, error)) {
        return false;
    }
    log_message(LOG_INFO, "a step of the clock by %s is now believed",
                units_format_duration(seconds).text);
    clock_watch_look(daemon);
    return true;
}

void clock_watch_review(Daemon *daemon)
{
    clock_watch_look(daemon);
    ClockWatch *watch = &daemon->clock_watch;
    int64_t step = store_clock_doubt(daemon->store)->step;
    int64_t now = daemon_time(daemon);
    if (step == 0) {
        clock_count_from(&daemon->clock, now);
    } else if (!group_leads(daemon->group)) {
        watch->held_since = now;
    } else if (is_believed_if_held(step) && now - watch->held_since >= HOLDING_SECONDS) {
        Error unused; /* the next review tries again */
        believe_step(daemon, &unused);
    }
}

bool clock_watch_confirm(Daemon *daemon, Error *error)
{
    ClockReading reading = clock_read(&daemon->clock);
    int64_t lead = daemon_time(daemon) - (reading.time + reading.step);
    if (lead > CLOCK_ROUNDING) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "the daemon's time is %s ahead of the clock, and cannot go back while it runs; "
                    "%sstop it, and run fairshared --rewind",
                    units_format_duration(lead).text,
                    reading.step == 0 ? "wait for the clock to catch up, or " : "");
    }
    return reading.step == 0 || believe_step(daemon, error);
}

/* Whether an event is dated by the clock that is in doubt. The engine refuses later dates. */
static bool is_dated_ahead(const Daemon *daemon, const Fairshare__V1__ReportEventsRequest *request)
{
    int64_t from = daemon_time(daemon) + CLOCK_AHEAD_MAX;
    int64_t until = daemon_latest_time(daemon) + CLOCK_LEAD_MAX;
    for (size_t i = 0; i < request->n_events; i++) {
        int64_t time = amount_max(request->events[i]->time, request->events[i]->submit_time);
        if (time > from && time <= until) {
            return true;
        }
    }
    return false;
}

static bool needs_true_date(const Daemon *daemon, const ProtobufCMessage *request)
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
           store_clock_doubt(daemon->store)->step > 0 &&
           is_dated_ahead(daemon, (const void *)request);
}

bool clock_watch_admit(const Call *call)
{
    Daemon *daemon = call->daemon;
    if (store_clock_doubt(daemon->store)->step == 0 || !needs_true_date(daemon, call->request)) {
        return true;
    }
    *call->error = daemon->clock_watch.warning;
    return FAIL_IN(call->error, "this needs the true date, and must be sent again later");
}
