#include "daemon/care/clock_watch.h"

#include "daemon/base/log.h"
#include "daemon/daemon.h"
#include "daemon/rpc/command.h"
#include "lib/jobs/events.h"
#include "lib/jobs/placement.h"

enum {
    SETTLING_SECONDS = 10 * 60,
    MANAGERS_STEP_MAX = 31 * SECONDS_PER_DAY,
};

bool clock_watch_warns(const Daemon *daemon, Error *warning)
{
    int64_t step = clock_read(&daemon->clock).step;
    if (step != 0) {
        error_set(warning, ERROR_UNAVAILABLE,
                  "the system's clock is %s %s the daemon's time, and is not believed; set it "
                  "right, or if it is right, %s",
                  units_format_duration(llabs(step)).text, step > 0 ? "ahead of" : "behind",
                  step > 0 ? "run fsctl clock confirm"
                           : "stop the daemon and run fairshared --rewind");
    }
    return step != 0;
}

/* Returns whether a step has just begun. */
static bool note_step(Daemon *daemon)
{
    ClockWatch *watch = &daemon->clock_watch;
    Error warning;
    bool had_step = watch->has_step;
    watch->has_step = clock_watch_warns(daemon, &warning);
    if (watch->has_step && !had_step) {
        watch->since = daemon->engine->now;
        watch->settled_time = daemon_time(daemon) + SETTLING_SECONDS;
        log_message(LOG_WARNING, "%s", warning.message);
    } else if (had_step && !watch->has_step) {
        log_message(LOG_INFO, "the daemon's time follows the system's clock again");
    }
    return watch->has_step && !had_step;
}

void clock_watch_resume(Daemon *daemon)
{
    if (daemon->engine->now == 0) {
        return; /* a new database has no time to go by */
    }
    clock_count_from(&daemon->clock, daemon->engine->now);
    if (note_step(daemon)) {
        daemon->clock_watch.settled_time = 0; /* the daemon may really have been away */
    }
}

void clock_watch_review(Daemon *daemon)
{
    note_step(daemon);
    if (!daemon->clock_watch.has_step) {
        clock_count_from(&daemon->clock, clock_now(&daemon->clock));
    }
}

/* A start that came without a date during the step was dated too early. Its run would be billed for
 * the step. */
static void move_assumed_starts(Engine *engine, const Fairshare__V1__ClockStep *step)
{
    JobList jobs = {0};
    for (const Partition *at = partition_next(engine, NULL); at; at = partition_next(engine, at)) {
        for (const Run *run = at->releases.runs; run != NULL; run = run->next) {
            if (run_assumes(run, ASSUMED_START) && run->start_time >= step->since) {
                ARRAY_PUSH(jobs, run->job);
            }
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        placement_withdraw(engine, jobs.items[i]);
        run_shift(jobs.items[i]->run, step->seconds);
        changes_note_job(&engine->changes, jobs.items[i]);
    }
    placement_restore(engine, &jobs);
}

static bool handle_clock_step(Call *call)
{
    const Fairshare__V1__ClockStep *step = call->request;
    engine_advance(call->engine, call->engine->now + step->seconds);
    move_assumed_starts(call->engine, step);
    clock_count_from(&call->daemon->clock, call->engine->now);
    return true;
}

const Method clock_step_method = {"ClockStep", METHOD_ADMINISTERS, for_administrators,
                                  handle_clock_step};

static bool move_time(Daemon *daemon, int64_t seconds, Error *error)
{
    Fairshare__V1__ClockStep step = FAIRSHARE__V1__CLOCK_STEP__INIT;
    step.since = daemon->clock_watch.since;
    step.seconds = seconds;
    if (!command_issue(daemon, &clock_step_method, &step.base, error)) {
        return false;
    }
    log_message(LOG_INFO, "a step of the clock by %s is confirmed",
                units_format_duration(seconds).text);
    return true;
}

bool clock_watch_confirm(Daemon *daemon, Error *error)
{
    note_step(daemon);
    ClockReading reading = clock_read(&daemon->clock);
    if (reading.step < 0) {
        return FAIL(error, ERROR_FAILED_PRECONDITION,
                    "a running daemon's time cannot go back; stop it, and run fairshared --rewind");
    }
    return reading.step == 0 ||
           move_time(daemon, reading.time + reading.step - daemon_time(daemon), error);
}

/* The latest date of the events, of those that are not after `latest`. */
static int64_t latest_date(const Fairshare__V1__ReportEventsRequest *request, int64_t latest)
{
    int64_t date = 0;
    for (size_t i = 0; i < request->n_events; i++) {
        int64_t time = amount_max(request->events[i]->time, request->events[i]->submit_time);
        date = time <= latest ? amount_max(date, time) : date;
    }
    return date;
}

bool clock_watch_admit(const Call *call)
{
    Daemon *daemon = call->daemon;
    const ProtobufCMessage *request = call->request;
    if (request->descriptor != &fairshare__v1__report_events_request__descriptor) {
        return true;
    }
    ClockReading reading = clock_read(&daemon->clock);
    if (reading.step <= 0) {
        return true;
    }
    int64_t now = daemon_time(daemon);
    int64_t system_time = reading.time + reading.step;
    int64_t date = latest_date(call->request, system_time + CLOCK_LEAD_MAX);
    if (date <= now + CLOCK_LEAD_MAX) {
        return true;
    }
    note_step(daemon);
    if (!call->is_guest && date - now <= MANAGERS_STEP_MAX &&
        now >= daemon->clock_watch.settled_time) {
        return move_time(daemon, amount_min(date, system_time) - now, call->error);
    }
    clock_watch_warns(daemon, call->error);
    return FAIL_IN(call->error, "the events are dated ahead, and must be sent again later");
}
