/* A thousand events a second. The resource manager reports those that are due, and asks for a plan.
 * An event's time runs from when it was due until that plan has come, so a stall counts against
 * every event that it holds up. */
#include "tests/benchmark/benchmark.h"
#include "tests/benchmark/site/readers.h"

enum {
    EVENTS_PER_SECOND = 1000,
    EVENTS_PER_END = 50,
};

typedef struct {
    BenchmarkSite *site;
    double began;
    int64_t clock_at_start;
    size_t event_count;
    bool has_newcomer; /* the latest event was a submission */
    Samples delays;
} Stream;

static double due_time(const Stream *stream, size_t event)
{
    return stream->began + (double)event / EVENTS_PER_SECOND;
}

static bool is_running(const BenchmarkSite *site, size_t position)
{
    for (size_t i = 0; i < site->running.count; i++) {
        if (site->running.items[i].position == position) {
            return true;
        }
    }
    return false;
}

/* Submissions and cancellations alternate, so that the queue keeps its length. */
static void add_event(Stream *stream)
{
    BenchmarkSite *site = stream->site;
    size_t newest = site->submitted_count - 1;
    bool had_newcomer = stream->has_newcomer;
    stream->has_newcomer = false;
    if (stream->event_count++ % EVENTS_PER_END == 0 && site->running.count > 0) {
        site_finish_next(site);
    } else if (had_newcomer && !is_running(site, newest)) {
        site_cancel(site, newest);
    } else {
        site_submit_next(site);
        stream->has_newcomer = true;
    }
}

static bool report_and_plan(Stream *stream)
{
    BenchmarkSite *site = stream->site;
    size_t first = stream->event_count;
    sleep_until(due_time(stream, first));
    int64_t time = stream->clock_at_start + (int64_t)(seconds_now() - stream->began);
    if (time > site->now && !site_set_clock(site, time)) {
        return false;
    }
    do {
        add_event(stream);
    } while (due_time(stream, stream->event_count) <= seconds_now());
    Fairshare__V1__GetPlanResponse *response =
        site_send_events(site) && await_replies(site->caller) ? site_get_plan(site) : NULL;
    if (response == NULL) {
        return false;
    }
    for (size_t i = first; i < stream->event_count; i++) {
        ARRAY_PUSH(stream->delays.seconds, seconds_now() - due_time(stream, i));
    }
    /* The starts go with the next events. */
    site_follow(site, response->plan);
    response_free(response);
    return true;
}

/* Half as many events as jobs run, and more until the readers, if any, have each finished once. */
static bool run_stream(Bench *bench, BenchmarkSite *site, Readers *readers, const Measure *measure)
{
    Stream stream = {.site = site, .began = seconds_now(), .clock_at_start = site->now};
    bool is_right = true;
    while (is_right && (stream.event_count < bench->workload->running_count / 2 ||
                        (readers != NULL && !readers_have_all_read(readers)))) {
        is_right = report_and_plan(&stream);
    }
    is_right = is_right && site_send_events(site) && await_replies(site->caller);
    if (is_right) {
        table_add_times(bench->table, measure, &stream.delays);
    }
    samples_free(&stream.delays);
    return is_right && site_check_counts(site);
}

bool measure_busy(Bench *bench)
{
    BenchmarkSite *site = bench_site_with_history(bench);
    if (site == NULL || !run_stream(bench, site, NULL, &(Measure){.name = "alone"})) {
        return false;
    }
    Readers readers;
    readers_start(&readers, site);
    Measure measure = {"beside a listing, a forecast, a report and a backup", .tail_target = 0.02};
    bool is_right = run_stream(bench, site, &readers, &measure);
    is_right = readers_stop(&readers, bench->error) && is_right;
    for (size_t i = 0; i < READER_COUNT; i++) {
        Reader *reader = &readers.all[i];
        if (is_right) {
            ShortText name = units_format("%s, meanwhile", reader->name);
            table_add_times(bench->table, &(Measure){.name = name.text}, &reader->times);
        }
        samples_free(&reader->times);
    }
    return is_right;
}
