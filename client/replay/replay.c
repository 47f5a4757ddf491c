#include "client/replay/replay.h"

enum {
    PROGRESS_STEPS = 200,
    /* An award that is far too small would let a few blocked jobs through a year, for millennia. */
    YEARS_MAX = 100,
};

/* A job's submission, or its end. */
typedef struct {
    int64_t time;
    size_t position;
} Moment;

typedef ARRAY(Moment) Moments;

typedef struct {
    Trace *trace;
    Scheduler *scheduler;
    Months *months;      /* or NULL */
    int64_t month_end;   /* in the trace's seconds; TIME_NEVER without months */
    Moments submissions; /* the latest first */
    Moments ends;        /* a binary heap */
    JobPositions starts;
    size_t started_count;
} Replay;

static bool is_before(Moment a, Moment b)
{
    return a.time != b.time ? a.time < b.time : a.position < b.position;
}

static int compare_latest_first(const void *a, const void *b)
{
    return is_before(*(const Moment *)a, *(const Moment *)b) ? 1 : -1;
}

static void push_end(Moments *heap, Moment end)
{
    ARRAY_PUSH(*heap, end);
    size_t at = heap->count - 1;
    for (; at > 0 && is_before(end, heap->items[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = end;
}

static Moment pop_end(Moments *heap)
{
    Moment first = heap->items[0];
    Moment last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && is_before(heap->items[child + 1], heap->items[child]);
        if (!is_before(heap->items[child], last)) {
            break;
        }
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return first;
}

static int64_t next_end_time(const Replay *replay)
{
    return replay->ends.count > 0 ? replay->ends.items[0].time : TIME_NEVER;
}

static int64_t next_submit_time(const Replay *replay)
{
    const Moments *left = &replay->submissions;
    return left->count > 0 ? left->items[left->count - 1].time : TIME_NEVER;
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

/* With awards, jobs that are blocked on an empty machine wait for a reward or a new year. */
static bool has_more(const Replay *replay)
{
    return replay->months != NULL ? unfinished_count(replay) > 0
                                  : replay->submissions.count + replay->ends.count > 0;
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
        scheduler->report(scheduler, EVENT_FINISH, pop_end(&replay->ends).position);
    }
    while (next_submit_time(replay) == now) {
        Moment submission = replay->submissions.items[--replay->submissions.count];
        scheduler->report(scheduler, EVENT_SUBMIT, submission.position);
    }
    replay->starts.count = 0;
    if (!scheduler->plan(scheduler, &replay->starts, error)) {
        return false;
    }
    for (size_t i = 0; i < replay->starts.count; i++) {
        size_t position = replay->starts.items[i];
        TraceJob *job = &replay->trace->jobs.items[position];
        job->start_time = now;
        scheduler->report(scheduler, EVENT_START, position);
        push_end(&replay->ends, (Moment){now + job->run_time, position});
    }
    replay->started_count += replay->starts.count;
    return true;
}

bool replay_run(Trace *trace, Scheduler *scheduler, Months *months, ReplayProgress *progress,
                Error *error)
{
    Replay replay = {.trace = trace, .scheduler = scheduler, .months = months};
    replay.month_end = next_month_end(&replay);
    for (size_t i = 0; i < trace->jobs.count; i++) {
        ARRAY_PUSH(replay.submissions, ((Moment){trace->jobs.items[i].submit_time, i}));
    }
    ARRAY_SORT(replay.submissions, compare_latest_first);

    bool is_going = true;
    size_t next_progress = 0;
    while (is_going && has_more(&replay)) {
        int64_t next_event = amount_min(next_end_time(&replay), next_submit_time(&replay));
        is_going = replay_second(&replay, amount_min(next_event, replay.month_end), error);
        if (progress != NULL && replay.started_count >= next_progress) {
            progress(replay.started_count, trace->jobs.count);
            next_progress = replay.started_count + trace->jobs.count / PROGRESS_STEPS + 1;
        }
    }
    ARRAY_FREE(replay.submissions);
    ARRAY_FREE(replay.ends);
    ARRAY_FREE(replay.starts);
    return is_going && (replay.started_count == trace->jobs.count ||
                        FAIL(error, ERROR_INTERNAL, "%zu jobs were never started",
                             trace->jobs.count - replay.started_count));
}
