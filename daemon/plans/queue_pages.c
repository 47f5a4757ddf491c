#include "daemon/plans/queue_pages.h"

#include "daemon/daemon.h"
#include "daemon/plans/offers.h"
#include "lib/plan/effort.h"

enum {
    QUICK_JOBS_MAX = 10000,
    GUESTS_QUICK_JOBS_MAX = 2000,
};

typedef struct {
    const QueueQuery *query;
    struct evbuffer *output;
    Fairshare__V1__ListQueueResponse *page;
    Arena jobs_arena; /* of the page being filled */
    PageOffsets offsets;
} Paging;

static const Partition *next_partition(const QueueQuery *query, const Partition *previous)
{
    if (query->partition != NULL) {
        return previous == NULL ? query->partition : NULL;
    }
    return partition_next(query->daemon->engine, previous);
}

/* The most jobs of the partition that can be listed. */
static int64_t listed_bound(const QueueQuery *query, const Partition *partition)
{
    const Fairshare__V1__ListQueueRequest *request = query->request;
    if (text_is_given(request->id)) {
        const Job *job = job_find(partition->cluster, request->id);
        return job != NULL && job->partition == partition && job->state == JOB_PENDING &&
               sight_has_job(&query->sight, job);
    }
    return request->limit > 0 ? amount_min(request->limit, partition->jobs.pending)
                              : partition->jobs.pending;
}

static PlanKind plan_kind_of(const QueueQuery *query)
{
    return query->request->projected ? PLAN_PROJECTED : PLAN_QUEUE;
}

bool queue_pages_are_slow(const QueueQuery *query)
{
    const Fairshare__V1__ListQueueRequest *request = query->request;
    bool is_filtered = !sight_is_whole(&query->sight) || query->project != NULL ||
                       text_is_given(request->user) || text_is_given(request->id) ||
                       text_is_given(request->search);
    int64_t walked = 0;
    for (const Partition *at = next_partition(query, NULL); at; at = next_partition(query, at)) {
        int64_t bound = listed_bound(query, at);
        bound = bound > 0 && is_filtered ? at->jobs.pending : bound;
        if (bound > 0 && plan_is_slow(at, plan_kind_of(query), bound)) {
            return true;
        }
        walked += bound;
    }
    return walked > (query->is_for_guest ? GUESTS_QUICK_JOBS_MAX : QUICK_JOBS_MAX);
}

static bool mentions(const Job *job, const char *text)
{
    return strcasestr(job->id, text) != NULL ||
           strcasestr(job->membership->entity.name, text) != NULL ||
           strcasestr(job->membership->parent->entity.name, text) != NULL;
}

static bool is_wanted(const QueueQuery *query, const Job *job)
{
    const Fairshare__V1__ListQueueRequest *request = query->request;
    return sight_has_job(&query->sight, job) &&
           (query->project == NULL || node_is_within(job->membership, query->project)) &&
           (!text_is_given(request->user) ||
            strcmp(request->user, job->membership->entity.name) == 0) &&
           (!text_is_given(request->id) || strcmp(request->id, job->id) == 0) &&
           (!text_is_given(request->search) || mentions(job, request->search));
}

static void finish_page(Paging *paging, bool is_last)
{
    ShortText token = listing_token(paging->query->listing_id, paging->offsets.count + 1);
    paging->page->next_page_token = arena_copy_text(&paging->jobs_arena, is_last ? "" : token.text);
    listing_add_page(paging->output, &paging->offsets, &paging->page->base);
    paging->page->n_jobs = 0;
    arena_reset(&paging->jobs_arena);
}

static void list_partition(Paging *paging, const Partition *partition)
{
    const QueueQuery *query = paging->query;
    Planner *planner = &query->daemon->planner;
    int64_t left = listed_bound(query, partition);
    if (left == 0) {
        return;
    }
    plan_begin(planner, query->daemon->engine, partition, plan_kind_of(query));
    Decision decision;
    for (int64_t position = 1; left > 0 && plan_next(planner, &decision); position++) {
        if (!is_wanted(query, decision.job)) {
            continue;
        }
        if (paging->page->n_jobs == query->page_size) {
            finish_page(paging, false);
        }
        Fairshare__V1__QueuedJob *job =
            decision_to_message(&paging->jobs_arena, &decision, &query->sight);
        job->position = position;
        if (query->request->with_forecast) {
            job->forecast = forecaster_describe(query->daemon, &paging->jobs_arena, &decision);
        }
        paging->page->jobs[paging->page->n_jobs++] = job;
        left--;
    }
}

static Fairshare__V1__ListQueueResponse *create_page(const QueueQuery *query, Arena *arena)
{
    const Engine *engine = query->daemon->engine;
    Fairshare__V1__ListQueueResponse *page = ARENA_MESSAGE(arena, list_queue_response);
    page->time = engine->now;
    page->sequence = query->daemon->sequence;
    page->jobs = arena_new(arena, query->page_size, sizeof(*page->jobs));
    page->warnings = arena_new(arena, engine->partitions.all.count, sizeof(*page->warnings));
    for (const Partition *at = next_partition(query, NULL); at; at = next_partition(query, at)) {
        page->pending_jobs += at->jobs.pending;
        Error warning;
        if (partition_is_overfull(at, &warning)) {
            page->warnings[page->n_warnings++] = arena_copy_text(arena, warning.message);
        }
    }
    const StartForecasts *forecasts = &query->daemon->forecaster.forecasts;
    if (query->request->with_forecast && page->pending_jobs > 0) {
        page->forecast_time = forecasts->time;
        page->forecast_horizon = forecasts->horizon != TIME_NEVER ? forecasts->horizon : 0;
    }
    return page;
}

void queue_pages_produce(const void *input, struct evbuffer *output)
{
    const QueueQuery *query = input;
    Arena arena = {0};
    Paging paging = {.query = query, .output = output, .page = create_page(query, &arena)};
    for (const Partition *at = next_partition(query, NULL); at; at = next_partition(query, at)) {
        list_partition(&paging, at);
    }
    finish_page(&paging, true);
    listing_finish(output, &paging.offsets);
    arena_free(&paging.jobs_arena);
    arena_free(&arena);
}
