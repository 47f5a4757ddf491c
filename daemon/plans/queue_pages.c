#include "daemon/plans/queue_pages.h"

#include <arpa/inet.h>

#include "daemon/daemon.h"
#include "daemon/plans/offers.h"
#include "lib/engine/plan/plan.h"

enum {
    QUICK_JOBS_MAX = 2000, /* a few milliseconds of the loop */
    GROUP_SIZE = 32,
};

typedef struct {
    Decision decision;
    int64_t position;
} Place;

/* Jobs are packed in small groups: long enough for memory to deliver them, short enough for them to
 * stay in the cache. Packed messages, put end to end, read as one that has all their fields. */
typedef struct {
    const QueueQuery *query;
    struct evbuffer *output;
    Fairshare__V1__ListQueueResponse *heading; /* a page but for its jobs */
    Place group[GROUP_SIZE];
    size_t group_count;
    Arena group_arena;
    ARRAY(uint8_t) page;
    size_t job_count; /* of the page, with the group */
    size_t page_count;
} Paging;

static const Partition *next_partition(const QueueQuery *query, const Partition *previous)
{
    if (query->partition != NULL) {
        return previous == NULL ? query->partition : NULL;
    }
    return partition_next(engine_site(query->daemon->engine), previous);
}

/* The most jobs of the partition that can be listed. */
static int64_t listed_bound(const QueueQuery *query, const Partition *partition)
{
    const Fairshare__V1__ListQueueRequest *request = query->request;
    if (text_is_given(request->id)) {
        const Job *job = job_find(partition->cluster, request->id);
        return job != NULL && job->partition == partition && job->state == JOB_PENDING &&
               visibility_has_job(&query->visibility, job);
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
    bool is_filtered = !visibility_is_full(&query->visibility) || query->project != NULL ||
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
    return walked > QUICK_JOBS_MAX;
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
    return visibility_has_job(&query->visibility, job) &&
           (query->project == NULL || share_node_is_within(job->membership, query->project)) &&
           (!text_is_given(request->user) ||
            strcmp(request->user, job->membership->entity.name) == 0) &&
           (!text_is_given(request->id) || strcmp(request->id, job->id) == 0) &&
           (!text_is_given(request->search) || mentions(job, request->search));
}

static void add_to_page(Paging *paging, const Fairshare__V1__ListQueueResponse *part)
{
    ARRAY_RESERVE(paging->page,
                  paging->page.count + protobuf_c_message_get_packed_size(&part->base) + 1);
    paging->page.count +=
        protobuf_c_message_pack(&part->base, paging->page.items + paging->page.count);
}

static void pack_group(Paging *paging)
{
    const QueueQuery *query = paging->query;
    Fairshare__V1__QueuedJob *jobs[GROUP_SIZE];
    for (size_t i = 0; i < paging->group_count; i++) {
        const Decision *decision = &paging->group[i].decision;
        jobs[i] = decision_to_message(&paging->group_arena, decision, &query->visibility);
        jobs[i]->position = paging->group[i].position;
        if (query->request->with_forecast) {
            jobs[i]->forecast = forecaster_describe(query->daemon, &paging->group_arena, decision);
        }
    }
    Fairshare__V1__ListQueueResponse part = FAIRSHARE__V1__LIST_QUEUE_RESPONSE__INIT;
    part.jobs = jobs;
    part.n_jobs = paging->group_count;
    add_to_page(paging, &part);
    paging->group_count = 0;
    arena_reset(&paging->group_arena);
}

static void finish_page(Paging *paging, bool is_last)
{
    pack_group(paging);
    ShortText token = listing_token(paging->query->listing_id, ++paging->page_count);
    Fairshare__V1__ListQueueResponse heading = *paging->heading;
    heading.next_page_token = is_last ? "" : token.text;
    add_to_page(paging, &heading);
    uint32_t frame_header = htonl((uint32_t)paging->page.count);
    evbuffer_add(paging->output, &frame_header, sizeof(frame_header));
    evbuffer_add(paging->output, paging->page.items, paging->page.count);
    paging->page.count = 0;
    paging->job_count = 0;
}

static void add_job(Paging *paging, const Decision *decision, int64_t position)
{
    if (paging->job_count == paging->query->page_size) {
        finish_page(paging, false);
    } else if (paging->group_count == GROUP_SIZE) {
        pack_group(paging);
    }
    job_prefetch(decision->job);
    __builtin_prefetch(decision->job->membership->entity.name);
    paging->group[paging->group_count++] = (Place){*decision, position};
    paging->job_count++;
}

static void list_partition(Paging *paging, const Partition *partition)
{
    const QueueQuery *query = paging->query;
    Planner *planner = &query->daemon->planner;
    int64_t left = listed_bound(query, partition);
    if (left == 0) {
        return;
    }
    plan_begin(planner, engine_site(query->daemon->engine), partition, plan_kind_of(query));
    Decision decision;
    for (int64_t position = 1; left > 0 && plan_next(planner, &decision); position++) {
        if (is_wanted(query, decision.job)) {
            add_job(paging, &decision, position);
            left--;
        }
    }
}

static Fairshare__V1__ListQueueResponse *create_heading(const QueueQuery *query, Arena *arena)
{
    const Engine *engine = query->daemon->engine;
    Fairshare__V1__ListQueueResponse *page = ARENA_MESSAGE(arena, list_queue_response);
    page->time = engine_now(engine);
    page->sequence = query->daemon->sequence;
    page->warnings =
        arena_new(arena, engine_site(engine)->partitions.all.count + 1, sizeof(*page->warnings));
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
        if (forecasts->time == 0 && !forecaster_is_worth_a_wait(engine)) {
            page->warnings[page->n_warnings++] =
                "the queue is too long to wait for a forecast of the starts; ask again in a minute";
        }
    }
    return page;
}

void queue_pages_produce(const void *input, struct evbuffer *output)
{
    const QueueQuery *query = input;
    Arena arena = {0};
    Paging paging = {.query = query, .output = output, .heading = create_heading(query, &arena)};
    for (const Partition *at = next_partition(query, NULL); at; at = next_partition(query, at)) {
        list_partition(&paging, at);
    }
    finish_page(&paging, true);
    ARRAY_FREE(paging.page);
    arena_free(&paging.group_arena);
    arena_free(&arena);
}
