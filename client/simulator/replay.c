#include "client/simulator/replay.h"

#include "lib/common/heap.h"

enum {
    PROGRESS_STEPS = 200,
    /* With an award that is far too small, only a few jobs start each year. The replay would
     * then go on for thousands of years. */
    YEARS_MAX = 100,
};

#define NO_JOB SIZE_MAX

/* A time, and the position in the trace of the job that has an event then. */
typedef struct {
    int64_t time;
    size_t position;
} TimedJob;

typedef ARRAY(TimedJob) TimedJobs;

typedef struct {
    Trace *trace;
    Scheduler *scheduler;
    Months *months;        /* or NULL */
    int64_t month_end;     /* in the trace's seconds; TIME_NEVER without months */
    TimedJobs submissions; /* the latest first */
    TimedJobs timers;      /* latest first: a recorded start, or NO_JOB to only plan */
    TimedJobs ends;        /* a binary heap */
    PlannedStarts starts;
    size_t started_count;
} Replay;

static bool is_before(const TimedJob *a, const TimedJob *b)
{
    return a->time != b->time ? a->time < b->time : a->position < b->position;
}

static int compare_latest_first(const void *a, const void *b)
{
    return is_before(a, b) - is_before(b, a);
}

/* Checks first, because most traces are in order already. */
static void sort_latest_first(TimedJobs *list)
{
    for (size_t i = 1; i < list->count; i++) {
        if (is_before(&list->items[i - 1], &list->items[i])) {
            ARRAY_SORT(*list, compare_latest_first);
            return;
        }
    }
}

static int64_t next_end_time(const Replay *replay)
{
    return replay->ends.count > 0 ? replay->ends.items[0].time : TIME_NEVER;
}

static int64_t next_time(const TimedJobs *latest_first)
{
    size_t count = latest_first->count;
    return count > 0 ? latest_first->items[count - 1].time : TIME_NEVER;
}

static size_t take_next(TimedJobs *latest_first)
{
    return latest_first->items[--latest_first->count].position;
}

static int64_t next_event_time(const Replay *replay)
{
    int64_t listed = amount_min(next_time(&replay->submissions), next_time(&replay->timers));
    return amount_min(listed, next_end_time(replay));
}

static int64_t next_month_end(const Replay *replay)
{
    const Months *months = replay->months;
    return months != NULL ? replay->trace->first_submit_time + months_next_end(months) : TIME_NEVER;
}

static size_t unfinished_count(const Replay *replay)
{
    return replay->trace->jobs.count - replay->started_count + replay->ends.count;
}

/* With awards, blocked jobs may wait on an empty machine until a closing or a new year. So the
 * replay continues even if no job has an event to come. */
static bool should_continue(const Replay *replay)
{
    return replay->months != NULL ? unfinished_count(replay) > 0
                                  : next_event_time(replay) != TIME_NEVER;
}

static bool end_month(Replay *replay, Error *error)
{
    Scheduler *scheduler = replay->scheduler;
    Months *months = replay->months;
    size_t number = months->closed.count + 1;
    if (!scheduler->close_month(scheduler, months, error)) {
        return false;
    }
    if (months->closed.count != number) {
        return FAIL(error, ERROR_INTERNAL, "month %zu of the replay was not closed once", number);
    }
    if (number / MONTHS_PER_YEAR == YEARS_MAX) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "%zu of the jobs had not ended after %d years; raise the awards that block "
                    "them, or check the trace's times",
                    unfinished_count(replay), YEARS_MAX);
    }
    replay->month_end = next_month_end(replay);
    return number % MONTHS_PER_YEAR != 0 || scheduler->enter_awards(scheduler, error);
}

static void start_run(Replay *replay, size_t position, int64_t now)
{
    trace_set_start(replay->trace, position, now);
    replay->scheduler->report(replay->scheduler, EVENT_START, position);
    int64_t end_time = trace_job_end_time(&replay->trace->jobs.items[position]);
    TimedJob end = {end_time, position};
    HEAP_PUSH(replay->ends, end, is_before);
    replay->started_count++;
}

static void end_run(const Replay *replay, size_t position)
{
    Scheduler *scheduler = replay->scheduler;
    EventKind ending = trace_job_ending(&replay->trace->jobs.items[position]);
    scheduler->report(scheduler, ending, position);
    if (ending == EVENT_REQUEUE) {
        scheduler->report(scheduler, EVENT_CHANGE, position + 1);
    }
}

/* A plan names a job by its first run. The run to start is the first that has not started. */
static bool start_planned_jobs(Replay *replay, int64_t now, Error *error)
{
    replay->starts.count = 0;
    bool is_planned = replay->scheduler->plan(replay->scheduler, &replay->starts, error);
    for (size_t i = 0; i < replay->starts.count; i++) {
        size_t waiting_run = replay->starts.items[i].position;
        while (replay->trace->jobs.items[waiting_run].start_time != TIME_NEVER) {
            waiting_run++;
        }
        trace_set_placement(replay->trace, waiting_run, replay->starts.items[i].placement);
        start_run(replay, waiting_run, now);
    }
    return is_planned;
}

static bool replay_second(Replay *replay, int64_t now, Error *error)
{
    Scheduler *scheduler = replay->scheduler;
    if (now > TIME_MAX - REPLAY_EPOCH) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "the jobs run past the year 9999; check the trace's times and cores");
    }
    scheduler->advance(scheduler, now);
    if (now == replay->month_end && !end_month(replay, error)) {
        return false;
    }
    while (next_end_time(replay) == now) {
        size_t position = replay->ends.items[0].position;
        HEAP_POP(replay->ends, is_before);
        end_run(replay, position);
    }
    while (next_time(&replay->submissions) == now) {
        scheduler->report(scheduler, EVENT_SUBMIT, take_next(&replay->submissions));
    }
    while (next_time(&replay->timers) == now) {
        size_t position = take_next(&replay->timers);
        if (position != NO_JOB) {
            start_run(replay, position, now);
        }
    }
    return now < replay->trace->window_start || start_planned_jobs(replay, now, error);
}

static void list_known_events(Replay *replay)
{
    Trace *trace = replay->trace;
    for (size_t i = trace->jobs.count; i-- > 0;) {
        TraceJob *job = &trace->jobs.items[i];
        job->start_time = TIME_NEVER;
        if (trace_job_earlier_runs(job) == 0) {
            ARRAY_PUSH(replay->submissions, ((TimedJob){job->submit_time, i}));
        }
        if (trace_job_period(job) == RUN_BEFORE_WINDOW) {
            ARRAY_PUSH(replay->timers, ((TimedJob){job->record->start_time, i}));
        } else if (trace_job_not_before(job) != 0) {
            ARRAY_PUSH(replay->timers, ((TimedJob){trace_job_not_before(job), NO_JOB}));
        }
    }
    if (trace->window_start != 0) {
        ARRAY_PUSH(replay->timers, ((TimedJob){trace->window_start, NO_JOB}));
    }
    sort_latest_first(&replay->submissions);
    sort_latest_first(&replay->timers);
}

static bool run_trace(Replay *replay, ReplayProgress *progress, Error *error)
{
    size_t job_count = replay->trace->jobs.count;
    size_t next_progress = 0;
    replay->month_end = next_month_end(replay);
    list_known_events(replay);
    while (should_continue(replay)) {
        if (!replay_second(replay, amount_min(next_event_time(replay), replay->month_end), error)) {
            return false;
        }
        if (progress != NULL && replay->started_count >= next_progress) {
            progress(replay->started_count, job_count);
            next_progress = replay->started_count + job_count / PROGRESS_STEPS + 1;
        }
    }
    return replay->started_count == job_count ||
           FAIL(error, ERROR_INTERNAL, "%zu jobs were never started",
                job_count - replay->started_count);
}

bool replay_site(ReplaySite site, Trace *trace, Months *months, SchedulerFactory *create,
                 ReplayProgress *progress, Error *error)
{
    Replay replay = {.trace = trace};
    if (site.file != NULL && site.file->has_awards) {
        months_begin(months, site.settings);
        replay.months = months;
    }
    site.trace = trace;
    site.months = replay.months;
    replay.scheduler = create(site, error);
    if (replay.scheduler == NULL) {
        return false;
    }
    bool is_done = run_trace(&replay, progress, error);
    replay.scheduler->free(replay.scheduler);
    ARRAY_FREE(replay.submissions);
    ARRAY_FREE(replay.timers);
    ARRAY_FREE(replay.ends);
    ARRAY_FREE(replay.starts);
    return is_done;
}
