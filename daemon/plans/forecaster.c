#include "daemon/plans/forecaster.h"

#include "daemon/api/fields.h"

enum {
    SHORT_QUEUE_MAX = 500,
    AWAITED_QUEUE_MAX = 150000,
    RENEWAL_SECONDS = 30,
    AGE_SECONDS_MAX = 300,
};

/* The state of the engine from which forecasts were made. */
typedef struct {
    int64_t began_us; /* 0 if none were made */
    int64_t time;
    int64_t sequence;
    int64_t last_serial;
} ForecastOrigin;

struct Forecaster {
    Tasks *tasks;
    StartForecasts forecasts;
    ForecastOrigin origin;
    int64_t seconds_taken; /* without this allowance, slow forecasts would arrive too old */
    ForecastOrigin in_progress;
};

/* The output is the horizon, and then the jobs. `input` is the child's copy of the engine. */
static void produce_forecasts(const void *input, struct evbuffer *output)
{
    StartForecasts forecasts = start_forecasts_make((Engine *)input, NULL);
    evbuffer_add(output, &forecasts.horizon, sizeof(forecasts.horizon));
    evbuffer_add(output, forecasts.jobs.items, forecasts.jobs.count * sizeof(StartForecast));
    ARRAY_FREE(forecasts.jobs);
}

static void drop_forecasts(Forecaster *forecaster)
{
    ARRAY_FREE(forecaster->forecasts.jobs);
    forecaster->forecasts = (StartForecasts){0};
    forecaster->origin.last_serial = 0;
}

/* After a failure the callers go on without forecasts. */
static void deliver_forecasts(void *context, struct evbuffer *output, const Error *failure)
{
    Forecaster *forecaster = context;
    StartForecasts *forecasts = &forecaster->forecasts;
    ForecastOrigin origin = forecaster->in_progress;
    forecaster->in_progress = (ForecastOrigin){0};
    forecaster->seconds_taken = (clock_monotonic_us() - origin.began_us) / 1000000;
    drop_forecasts(forecaster);
    forecaster->origin = origin;
    if (failure != NULL) {
        forecaster->origin.last_serial = 0;
        return;
    }
    forecasts->time = origin.time;
    evbuffer_remove(output, &forecasts->horizon, sizeof(forecasts->horizon));
    size_t count = evbuffer_get_length(output) / sizeof(StartForecast);
    ARRAY_RESERVE(forecasts->jobs, count);
    forecasts->jobs.count = count;
    evbuffer_remove(output, forecasts->jobs.items, count * sizeof(StartForecast));
}

static void renew_forecasts(Forecaster *forecaster, const Call *call, bool is_for_guest)
{
    if (forecaster->in_progress.began_us != 0 ||
        !tasks_have_room(forecaster->tasks, is_for_guest)) {
        return;
    }
    forecaster->in_progress = (ForecastOrigin){clock_monotonic_us(), engine_now(call->engine),
                                               call->sequence, call->site->last_serial};
    task_run(forecaster->tasks,
             &(Task){produce_forecasts, call->engine, .is_slow = true, is_for_guest,
                     deliver_forecasts, .context = forecaster, .changes_engine = true});
}

static int64_t pending_count(const Engine *engine)
{
    int64_t count = 0;
    REGISTRY_FOREACH(const Partition, at, &engine_site(engine)->partitions) {
        count += at->jobs.pending;
    }
    return count;
}

static bool is_up_to_date(const Call *call, const ForecastOrigin *origin)
{
    return origin->began_us >= call->peer->asked_us ||
           (origin->last_serial > 0 && origin->sequence == call->sequence &&
            origin->time == engine_now(call->engine));
}

/* The age by the daemon's time or by real time, whichever is greater, for a manual clock. */
static int64_t age_of(const Call *call, const ForecastOrigin *origin)
{
    return amount_max(engine_now(call->engine) - origin->time,
                      (clock_monotonic_us() - origin->began_us) / 1000000);
}

static bool covers_job(const ForecastOrigin *origin, const Job *job)
{
    return job->serial <= origin->last_serial &&
           amount_max(job->report_time, job->waiting_since) < origin->time;
}

bool forecaster_is_worth_a_wait(const Engine *engine)
{
    return pending_count(engine) <= AWAITED_QUEUE_MAX;
}

bool forecaster_is_ready(Forecaster *forecaster, Call *call, const Job *job)
{
    const ForecastOrigin *origin = &forecaster->origin;
    int64_t pending = pending_count(call->engine);
    if (pending == 0 || is_up_to_date(call, origin)) {
        return true;
    }
    int64_t age = age_of(call, origin);
    bool is_recent_enough =
        pending > SHORT_QUEUE_MAX && age <= AGE_SECONDS_MAX && (!job || covers_job(origin, job));
    if (is_recent_enough || !forecaster_is_worth_a_wait(call->engine)) {
        if (age > AGE_SECONDS_MAX + forecaster->seconds_taken) {
            drop_forecasts(forecaster);
        }
        if (age >= RENEWAL_SECONDS) {
            renew_forecasts(forecaster, call, true);
        }
        return true;
    }
    renew_forecasts(forecaster, call, call->is_guest);
    if (!is_up_to_date(call, origin)) {
        call->answer = ANSWER_POSTPONED;
    }
    return call->answer != ANSWER_POSTPONED;
}

Fairshare__V1__StartForecast *
start_forecast_to_message(Arena *arena, const StartForecasts *forecasts, int64_t serial)
{
    Fairshare__V1__StartForecast *message = ARENA_MESSAGE(arena, start_forecast);
    message->time = forecasts->time;
    message->horizon = zero_if_never(forecasts->horizon);
    const StartForecast *forecast = start_forecasts_find(forecasts, serial);
    if (forecast != NULL) {
        message->early_time = forecast->early;
        message->expected_time = forecast->expected;
        message->late_time = forecast->late;
    }
    return message;
}

bool forecaster_is_needed(const Decision *decision)
{
    return !action_starts(decision->action) && !decision->job->held &&
           decision->job->manager_wait == NULL && !decision_needs_intervention(decision);
}

Fairshare__V1__StartForecast *forecaster_describe(const Forecaster *forecaster, int64_t now,
                                                  Arena *arena, const Decision *decision)
{
    /* An older forecast may not know that the job starts now, or that it cannot start at all. */
    if (action_starts(decision->action) || decision_needs_intervention(decision)) {
        Fairshare__V1__StartForecast *message = ARENA_MESSAGE(arena, start_forecast);
        message->time = now;
        message->expected_time = action_starts(decision->action) ? now : 0;
        message->early_time = message->late_time = message->expected_time;
        return message;
    }
    const ManagerWait *wait = decision->job->manager_wait;
    if (decision->reason == REASON_MANAGER && wait->expected_start >= now) {
        Fairshare__V1__StartForecast *message = ARENA_MESSAGE(arena, start_forecast);
        message->time = now;
        message->early_time = message->late_time = message->expected_time = wait->expected_start;
        return message;
    }
    if (decision->job->serial > forecaster->origin.last_serial || decision->job->held ||
        wait != NULL) {
        return NULL;
    }
    Fairshare__V1__StartForecast *message =
        start_forecast_to_message(arena, &forecaster->forecasts, decision->job->serial);
    if (message->expected_time == 0) {
        bool is_outdated = message->horizon == 0 && decision->action != ACTION_BLOCKED;
        return is_outdated ? NULL : message;
    }
    int64_t earliest = amount_max(now, decision->job->not_before);
    if (amount_max(message->expected_time, earliest) == now) {
        /* The plan does not start the job now, so only a reservation can say when. */
        if (decision->action != ACTION_RESERVED) {
            return NULL;
        }
        message->expected_time = decision->start_time;
    }
    message->early_time = amount_max(message->early_time, earliest);
    message->expected_time = amount_max(message->expected_time, earliest);
    message->late_time = amount_max(message->late_time, message->expected_time);
    return message;
}

const StartForecasts *forecaster_latest(const Forecaster *forecaster)
{
    return &forecaster->forecasts;
}

Forecaster *forecaster_create(Tasks *tasks)
{
    Forecaster *forecaster = memory_new(1, sizeof(*forecaster));
    forecaster->tasks = tasks;
    return forecaster;
}

void forecaster_free(Forecaster *forecaster)
{
    ARRAY_FREE(forecaster->forecasts.jobs);
    free(forecaster);
}
