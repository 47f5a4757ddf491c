/* Least Lost Value through the daemon, beside the published method, which takes every pair. */
#include <math.h>
#include <stdio.h>

#include "client/replay/private_daemon.h"
#include "tests/benchmark/benchmark.h"

enum {
    POINT_COUNT = 4,
    BIN_COUNT = 4,
    BASELINE_JOB_COUNT = 2000,
    PLAN_COUNT = 9,
    EVENTS_PER_REQUEST = 1000,
    TEXT_SIZE = 128,
};

/* The bins are equally likely and within the job's limit. Ages are on the scale of the run times,
 * so that few of the curves' corners are too far off to matter. */
typedef struct {
    long ages[POINT_COUNT];
    long values[POINT_COUNT];
    long bins[BIN_COUNT];
} Stakes;

static Stakes stakes_of(const TraceJob *job)
{
    unsigned short seed[3] = {7, (unsigned short)job->id, (unsigned short)(job->id >> 16)};
    Stakes stakes = {.ages = {nrand48(seed) % 20000}, .values = {nrand48(seed) % 100000}};
    for (int i = 1; i < POINT_COUNT; i++) {
        stakes.ages[i] = stakes.ages[i - 1] + 1 + nrand48(seed) % 50000;
        stakes.values[i] = stakes.values[i - 1] - 1 - nrand48(seed) % 30000;
    }
    for (int i = 0; i < BIN_COUNT; i++) {
        stakes.bins[i] = 1 + nrand48(seed) % job->time_limit;
    }
    return stakes;
}

static double expected_value(const Stakes *stakes, double delay)
{
    double sum = 0;
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        double age = delay + (double)stakes->bins[bin];
        for (int i = 1; i < POINT_COUNT; i++) {
            double part = (age - (double)stakes->ages[i - 1]) /
                          (double)(stakes->ages[i] - stakes->ages[i - 1]);
            part = part < 0 ? 0 : part;
            sum += (part > 1 ? 1 : part) * (double)(stakes->values[i] - stakes->values[i - 1]);
        }
    }
    return (double)stakes->values[0] + sum / BIN_COUNT;
}

static double mean_run_time(const Stakes *stakes)
{
    const long *bins = stakes->bins;
    return (double)(bins[0] + bins[1] + bins[2] + bins[3]) / BIN_COUNT;
}

static double lowest_net_value_by_pairs(const Trace *workload)
{
    Stakes *stakes = memory_new(BASELINE_JOB_COUNT, sizeof(*stakes));
    double total_run_time = 0;
    double total_value = 0;
    for (size_t i = 0; i < BASELINE_JOB_COUNT; i++) {
        stakes[i] = stakes_of(&workload->jobs.items[i]);
        total_run_time += mean_run_time(&stakes[i]);
        total_value += expected_value(&stakes[i], 0);
    }
    double lowest = INFINITY;
    for (size_t i = 0; i < BASELINE_JOB_COUNT; i++) {
        double run_time = mean_run_time(&stakes[i]);
        double horizon = (total_run_time - run_time) / (BASELINE_JOB_COUNT - 1);
        double net = total_value - expected_value(&stakes[i], 0);
        for (size_t k = 0; k < BASELINE_JOB_COUNT; k++) {
            net -= k != i ? expected_value(&stakes[k], run_time) : 0;
        }
        net -= expected_value(&stakes[i], 0) - expected_value(&stakes[i], horizon);
        lowest = fmin(lowest, net);
    }
    free(stakes);
    return lowest;
}

static Fairshare__V1__JobEvent *make_submit(Arena *arena, const TraceJob *job, bool is_continuous)
{
    Stakes stakes = stakes_of(job);
    const long *ages = stakes.ages;
    const long *values = stakes.values;
    const long *bins = stakes.bins;
    Fairshare__V1__SubmitEvent *submit = ARENA_MESSAGE(arena, submit_event);
    submit->project = job->user->project->entity.name;
    submit->user = job->user->entity.name;
    submit->size = ARENA_MESSAGE(arena, resources);
    submit->size->cores = job->cores;
    submit->time_limit = job->time_limit;
    submit->value = arena_new(arena, TEXT_SIZE, 1);
    snprintf(submit->value, TEXT_SIZE, "%ld:%ld,%ld:%ld,%ld:%ld,%ld:%ld", ages[0], values[0],
             ages[1], values[1], ages[2], values[2], ages[3], values[3]);
    submit->duration = arena_new(arena, TEXT_SIZE, 1);
    if (is_continuous) {
        snprintf(submit->duration, TEXT_SIZE, "lognormal:%ld,0.5", bins[0]);
    } else {
        snprintf(submit->duration, TEXT_SIZE, "histogram:%ld=1,%ld=1,%ld=1,%ld=1", bins[0], bins[1],
                 bins[2], bins[3]);
    }
    Fairshare__V1__JobEvent *event = ARENA_MESSAGE(arena, job_event);
    event->id = arena_copy_text(arena, units_format("%zu", (size_t)job->id).text);
    event->kind_case = FAIRSHARE__V1__JOB_EVENT__KIND_SUBMIT;
    event->submit = submit;
    return event;
}

typedef struct {
    const char *name;
    size_t job_count;
    bool is_continuous;
    double lowest_net_value; /* measured */
} Case;

static bool submit_jobs(Fairshare *client, const Trace *workload, const Case *run, Error *error)
{
    Fairshare__V1__JobEvent *events[EVENTS_PER_REQUEST];
    Fairshare__V1__ReportEventsRequest request = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    request.events = events;
    request.n_events = EVENTS_PER_REQUEST;
    for (size_t first = 0; first < run->job_count; first += EVENTS_PER_REQUEST) {
        Arena arena = {0};
        for (size_t i = 0; i < EVENTS_PER_REQUEST; i++) {
            events[i] = make_submit(&arena, &workload->jobs.items[first + i], run->is_continuous);
        }
        FairshareStatus status = fairshare_call(client, &request.base, NULL);
        arena_free(&arena);
        if (status != FAIRSHARE_OK) {
            return fail_call(client, error);
        }
    }
    return true;
}

typedef ARRAY(double) Times;

/* Until the queue's head comes, `bystander` makes one durable write after another. */
static bool time_ranking(Fairshare *client, Fairshare *bystander, Case *run, Times *writes,
                         Error *error)
{
    Fairshare__V1__ListQueueRequest request = FAIRSHARE__V1__LIST_QUEUE_REQUEST__INIT;
    request.limit = 100;
    Fairshare__V1__ReportEventsRequest heartbeat = FAIRSHARE__V1__REPORT_EVENTS_REQUEST__INIT;
    FairshareReply reply = {0};
    FairshareStatus status = fairshare_send(client, &request.base, NULL);
    while (status == FAIRSHARE_OK && reply.response == NULL) {
        double began = seconds_now();
        if (fairshare_call(bystander, &heartbeat.base, NULL) != FAIRSHARE_OK) {
            return fail_call(bystander, error);
        }
        ARRAY_PUSH(*writes, seconds_now() - began);
        status = fairshare_receive(client, 1, &reply);
        status = status == FAIRSHARE_AGAIN ? FAIRSHARE_OK : status;
    }
    if (status != FAIRSHARE_OK) {
        return fail_call(client, error);
    }
    const Fairshare__V1__ListQueueResponse *page = (const void *)reply.response;
    bool is_whole = (size_t)page->pending_jobs == run->job_count;
    run->lowest_net_value = is_whole ? page->jobs[0]->net_lost_value : 0;
    fairshare_free(reply.response);
    return is_whole || FAIL(error, ERROR_INTERNAL, "some jobs were refused");
}

static bool time_rankings(const PrivateDaemon *daemon, Case *run, Error *error)
{
    Fairshare *bystander = private_daemon_connect(daemon);
    double rankings[PLAN_COUNT];
    Times writes = {0};
    bool is_right = true;
    for (size_t i = 0; is_right && i < PLAN_COUNT; i++) {
        double began = seconds_now();
        is_right = time_ranking(daemon->client, bystander, run, &writes, error);
        rankings[i] = seconds_now() - began;
    }
    if (is_right) {
        print_times(run->name, rankings, PLAN_COUNT);
        print_times("  a durable write meanwhile", writes.items, writes.count);
    }
    ARRAY_FREE(writes);
    fairshare_close(bystander);
    return is_right;
}

static bool measure_case(const Trace *workload, Case *run, Error *error)
{
    Overrides settings = {0};
    PrivateDaemon daemon = {0};
    bool is_right = overrides_assign(&settings, "tree.auto_create=true", error) &&
                    overrides_assign(&settings, "order.policy=llv", error) &&
                    private_daemon_start(&daemon, &settings, REPLAY_EPOCH, error) &&
                    add_partition(daemon.client, workload->cores, error) &&
                    submit_jobs(daemon.client, workload, run, error) &&
                    time_rankings(&daemon, run, error);
    private_daemon_stop(&daemon);
    overrides_clear(&settings);
    return is_right;
}

bool measure_llv(const Trace *workload, Error *error)
{
    Case large = {.name = "100,000 jobs, 4 bins", .job_count = JOB_COUNT};
    Case smooth = {"100,000 jobs, lognormal", JOB_COUNT, .is_continuous = true};
    Case small = {.name = "2,000 jobs, 4 bins", .job_count = BASELINE_JOB_COUNT};
    puts("Ranking by Least Lost Value through the daemon, with distinct curves of 4 points");
    if (!measure_case(workload, &large, error) || !measure_case(workload, &smooth, error) ||
        !measure_case(workload, &small, error)) {
        return false;
    }
    double began = seconds_now();
    double lowest = lowest_net_value_by_pairs(workload);
    printf("  %-30s%10.2f ms\n", "2,000 jobs, pair by pair", 1000 * (seconds_now() - began));
    return fabs(lowest - small.lowest_net_value) < 1e-6 * fabs(lowest) ||
           FAIL(error, ERROR_INTERNAL, "the lowest net value is %g, not %g", small.lowest_net_value,
                lowest);
}
