/* What the daemon uses on the real clock, while a client watches the plan and nothing is reported.
 */
#include "tests/benchmark/benchmark.h"

#define SECONDS_PER_RUNNING_JOB 0.0005 /* 5 s on a site of full size */

static bool receive_first_plan(Caller *watcher)
{
    Fairshare__V1__WatchPlanRequest request = FAIRSHARE__V1__WATCH_PLAN_REQUEST__INIT;
    return call_ahead(watcher, &request, 1) && await_replies(watcher);
}

static bool watch_until(Caller *watcher, double time)
{
    while (seconds_now() < time) {
        int milliseconds = 1 + (int)(1000 * (time - seconds_now()));
        if (!poll_reply(watcher, (int)amount_max(0, milliseconds))) {
            return false;
        }
    }
    return true;
}

bool measure_idle(Bench *bench)
{
    BenchmarkSite site;
    Variation variation = {.has_real_clock = true};
    bool is_right = site_open(&site, "idle", bench->workload, variation, bench->error) &&
                    site_fill_queue(&site, BATCH_EVENTS) && site_check_counts(&site) &&
                    receive_first_plan(site.caller);
    double length = SECONDS_PER_RUNNING_JOB * (double)bench->workload->running_count;
    Samples samples = {0};
    Stopwatch watch = stopwatch_start(site.server.process);
    is_right = is_right && watch_until(site.caller, watch.began + length);
    double seconds = stopwatch_stop(&watch, &samples);
    if (is_right) {
        Measure measure = {"idle with a watcher, of a core", UNIT_CORES, .target = 0.01};
        table_add(bench->table, &measure, (Figure){.value = samples.cpu_seconds / seconds});
    }
    samples_free(&samples);
    site_close(&site);
    return is_right;
}
