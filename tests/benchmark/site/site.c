#include "tests/benchmark/site/site.h"

#include <inttypes.h>
#include <time.h>

#include "tests/benchmark/site/history.h"

static bool add_partition(BenchmarkSite *site)
{
    site->free_cores = site->workload->trace.cores + site->variation.free_cores;
    return TELL(site->caller, add_partition,
                "{'name': '" PARTITION "', "
                "'edit': {'capacity': {'cores': %" PRId64 ", 'gpus': %" PRId64 "}}}",
                site->free_cores, site->variation.gpus);
}

/* Each award is far more than the project uses, so that none is exhausted. */
static bool add_tree(BenchmarkSite *site)
{
    const Trace *trace = &site->workload->trace;
    bool is_going = true;
    for (size_t i = 0; is_going && i < trace->projects.all.count; i++) {
        const TraceProject *project = (const TraceProject *)trace->projects.all.items[i];
        is_going = TELL_AHEAD(site->caller, add_project,
                              "{'name': '%s', 'allocation': 1e12, "
                              "'account': {'recovery_rate': '%s'}}",
                              project->entity.name, trace_recovery_rate(trace, project).text);
    }
    for (size_t i = 0; is_going && i < trace->users.all.count; i++) {
        const TraceUser *user = (const TraceUser *)trace->users.all.items[i];
        is_going = TELL_AHEAD(site->caller, add_user, "{'name': '%s', 'project': '%s'}",
                              user->entity.name, user->project->entity.name);
    }
    return is_going && await_replies(site->caller);
}

static bool submit_until(BenchmarkSite *site, size_t pending_count, size_t per_request)
{
    while (site->pending_count < pending_count) {
        site_submit_next(site);
        if (site->events.count >= per_request && !site_send_events(site)) {
            return false;
        }
    }
    return site_send_events(site) && await_replies(site->caller);
}

static bool start_first_jobs(BenchmarkSite *site)
{
    return submit_until(site, site->workload->running_count, BATCH_EVENTS) &&
           site_plan_and_follow(site) &&
           (site->pending_count == 0 ||
            FAIL(site->error, ERROR_INTERNAL, "jobs that fit an empty machine were not offered"));
}

bool site_open(BenchmarkSite *site, const char *name, const Workload *workload, Variation variation,
               Error *error)
{
    *site = (BenchmarkSite){
        .workload = workload,
        .variation = variation,
        .server = {.name = name, .caller.error = error},
        .caller = &site->server.caller,
        .error = error,
        .now = variation.has_real_clock ? time(NULL) : YEAR_START,
    };
    return server_start(&site->server, variation.has_real_clock ? 0 : site->now) &&
           add_partition(site) && add_tree(site) &&
           (variation.has_real_clock || history_begin(site)) &&
           (variation.prepare == NULL || variation.prepare(site)) && start_first_jobs(site) &&
           (variation.once_running == NULL || variation.once_running(site));
}

void site_close(BenchmarkSite *site)
{
    if (site->workload != NULL) {
        server_remove(&site->server);
    }
    ARRAY_FREE(site->running);
    ARRAY_FREE(site->steps);
    ARRAY_FREE(site->events);
    arena_free(&site->arena);
    *site = (BenchmarkSite){0};
}

bool site_fill_queue(BenchmarkSite *site, size_t per_request)
{
    return submit_until(site, site->workload->pending_count, per_request);
}

bool site_set(BenchmarkSite *site, const char *key, const char *value)
{
    return TELL(site->caller, change_partition,
                "{'name': '" PARTITION "', 'edit': {'settings': [{'key': '%s', 'value': '%s'}]}}",
                key, value);
}

bool site_check_counts(BenchmarkSite *site)
{
    Fairshare__V1__GetStatusResponse *status = ASK(site->caller, get_status, "{}");
    if (status == NULL) {
        return false;
    }
    bool is_right =
        ((size_t)status->pending_jobs == site->pending_count &&
         (size_t)status->running_jobs == site->running.count) ||
        FAIL(site->error, ERROR_INTERNAL,
             "the daemon has %" PRId64 " pending and %" PRId64 " running jobs, not %zu and %zu",
             status->pending_jobs, status->running_jobs, site->pending_count, site->running.count);
    response_free(status);
    return is_right;
}
