#include "lib/jobs/run.h"

Span run_active_span(const Run *run, size_t index, int64_t time)
{
    int64_t from = index > 0 ? run->suspensions.items[index - 1].until : run->start_time;
    int64_t until = index < run->suspensions.count ? run->suspensions.items[index].from : time;
    return (Span){amount_min(from, time), amount_min(until, time)};
}

int64_t run_seconds(const Run *run, int64_t time)
{
    int64_t seconds = 0;
    for (size_t i = 0; i <= run->suspensions.count; i++) {
        Span span = run_active_span(run, i, time);
        seconds += span.until - span.from;
    }
    return seconds;
}

int64_t run_usage(const Run *run, int64_t time)
{
    return width_usage(run->width, run_seconds(run, time));
}

int64_t run_usage_within(const Run *run, Span span)
{
    int64_t until = run_usage(run, span.until);
    if (until == INT64_MAX) {
        /* The difference of two saturated amounts would be 0. */
        int64_t seconds = run_seconds(run, span.until) - run_seconds(run, span.from);
        return width_usage(run->width, amount_max(seconds, 0));
    }
    return amount_max(until - run_usage(run, span.from), 0);
}

int64_t run_time_of_limit(const Run *run, int64_t time_limit)
{
    int64_t resumed = run_last_change(run);
    return resumed + time_limit - run_seconds(run, resumed);
}

int64_t run_last_change(const Run *run)
{
    if (run->suspensions.count == 0) {
        return run->start_time;
    }
    const Span *last = &run->suspensions.items[run->suspensions.count - 1];
    return last->until != TIME_NEVER ? last->until : last->from;
}

bool run_is_suspended(const Run *run)
{
    size_t count = run->suspensions.count;
    return count > 0 && run->suspensions.items[count - 1].until == TIME_NEVER;
}

void run_suspend(Run *run, int64_t time)
{
    Span suspension = {amount_max(time, run_last_change(run)), TIME_NEVER};
    ARRAY_PUSH(run->suspensions, suspension);
}

void run_resume(Run *run, int64_t time)
{
    Span *suspension = &run->suspensions.items[run->suspensions.count - 1];
    suspension->until = amount_max(time, suspension->from);
}

void run_free(Run *run)
{
    if (run != NULL) {
        lineage_free(&run->lineage);
        ARRAY_FREE(run->suspensions);
        ARRAY_FREE(run->posted);
        free(run);
    }
}
