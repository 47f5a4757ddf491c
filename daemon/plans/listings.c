#include "daemon/plans/listings.h"

#include <arpa/inet.h>
#include <event2/util.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <utlist.h>

#include "daemon/api/fields.h"
#include "daemon/api/jobs.h"
#include "daemon/os/clock.h"
#include "daemon/reads/scan.h"
#include "lib/common/memory.h"
#include "lib/engine/plan/plan.h"
#include "proto/codec/frame.h"

/* --- Memory for the pages --- */

enum {
    SMALLEST_CAPACITY = 1 << 16
};

/* A growable array of bytes in a memory mapping of its own, which forked children do not inherit.
 * However large it is, growing it copies nothing, and it does not make a fork slower. */
typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} Mapping;

static void mapping_grow(Mapping *mapping, size_t wanted)
{
    size_t capacity = SMALLEST_CAPACITY;
    while (capacity < wanted) {
        capacity *= 2;
    }
    void *bytes =
        mapping->bytes == NULL
            ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
            : mremap(mapping->bytes, mapping->capacity, capacity, MREMAP_MAYMOVE);
    if (bytes == MAP_FAILED) {
        memory_exhausted();
    }
    madvise(bytes, capacity, MADV_DONTFORK);
    mapping->bytes = bytes;
    mapping->capacity = capacity;
}

/* Returns `size` more bytes at the end. The earlier bytes may move. */
static uint8_t *mapping_extend(Mapping *mapping, size_t size)
{
    if (mapping->bytes == NULL || mapping->size + size > mapping->capacity) {
        mapping_grow(mapping, mapping->size + size);
    }
    mapping->size += size;
    return mapping->bytes + mapping->size - size;
}

static void mapping_free(Mapping *mapping)
{
    if (mapping->bytes != NULL) {
        munmap(mapping->bytes, mapping->capacity);
    }
}

/* --- Keeping the pages --- */

enum {
    LIFETIME_MS = 60000,
    TOTAL_SIZE_MAX = 512 << 20,
    COUNT_MAX = 4096,
    COUNT_PER_GUEST_MAX = 16,
    SIZE_PER_GUEST_MAX = 128 << 20,
};

typedef struct Listing {
    Listings *owner;
    uint64_t id;
    int64_t last_use_ms;
    Caller caller;
    bool is_for_guest;
    bool is_finished;
    Mapping frames;
    ARRAY(size_t) page_ends;      /* in the frames, of the pages that are whole */
    ARRAY(DeferredReply) waiters; /* for the next page */
    struct Listing *prev, *next;
} Listing;

struct Listings {
    Tasks *tasks;
    Forecaster *forecaster;
    Listing *kept; /* the most recently used first */
    uint64_t last_id;
};

static void drop_listing(Listings *listings, Listing *listing)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list has this item */
    DL_DELETE(listings->kept, listing);
    mapping_free(&listing->frames);
    ARRAY_FREE(listing->page_ends);
    ARRAY_FREE(listing->waiters);
    free(listing);
}

static void mark_used(Listing *listing)
{
    DL_DELETE(listing->owner->kept, listing);
    DL_PREPEND(listing->owner->kept, listing);
    listing->last_use_ms = clock_monotonic_ms();
}

/* Root on the network is not the same caller as root on the Unix socket. */
static bool belongs_to(const Listing *listing, const Caller *caller)
{
    return listing->caller.is_owner == caller->is_owner &&
           strcmp(listing->caller.name, caller->name) == 0;
}

static size_t size_of(const Listing *listing)
{
    return listing->frames.size + listing->page_ends.count * sizeof(size_t);
}

/* Keeps the most recently used listings that fit beside the new one, and drops the rest. */
static void evict_listings(Listings *listings, const Listing *new)
{
    size_t size = size_of(new);
    size_t own_size = size;
    int count = 1;
    int own_count = 1;
    for (Listing *kept = listings->kept, *next = NULL; kept != NULL; kept = next) {
        next = kept->next;
        if (kept == new || !kept->is_finished || kept->is_for_guest != new->is_for_guest) {
            continue;
        }
        bool is_own = belongs_to(kept, &new->caller) && kept->is_for_guest;
        own_count += is_own;
        own_size += is_own ? size_of(kept) : 0;
        if (size + size_of(kept) > TOTAL_SIZE_MAX || count >= COUNT_MAX ||
            (is_own && (own_count > COUNT_PER_GUEST_MAX || own_size > SIZE_PER_GUEST_MAX))) {
            drop_listing(listings, kept);
        } else {
            size += size_of(kept);
            count++;
        }
    }
}

static size_t page_start(const Listing *listing, size_t number)
{
    return number > 0 ? listing->page_ends.items[number - 1] : 0;
}

static Reply reply_with_page(const Listing *listing, size_t number)
{
    size_t start = page_start(listing, number) + FRAME_HEADER_SIZE;
    return (Reply){.body = {.len = listing->page_ends.items[number] - start,
                            .data = listing->frames.bytes + start}};
}

static void answer_waiters(Listing *listing, Reply reply)
{
    for (size_t i = 0; i < listing->waiters.count; i++) {
        deferred_reply_send(&listing->waiters.items[i], &reply);
    }
    listing->waiters.count = 0;
}

static void find_whole_pages(Listing *listing)
{
    const Mapping *frames = &listing->frames;
    size_t end = page_start(listing, listing->page_ends.count);
    while (end + FRAME_HEADER_SIZE <= frames->size) {
        end += FRAME_HEADER_SIZE + frame_message_size(frames->bytes + end);
        if (end <= frames->size) {
            ARRAY_PUSH(listing->page_ends, end);
        }
    }
}

static void take_pages(void *context, struct evbuffer *output)
{
    Listing *listing = context;
    size_t size = evbuffer_get_length(output);
    evbuffer_remove(output, mapping_extend(&listing->frames, size), size);
    size_t awaited = listing->page_ends.count;
    find_whole_pages(listing);
    if (awaited < listing->page_ends.count) {
        answer_waiters(listing, reply_with_page(listing, awaited));
    }
}

static void finish_listing(void *context, struct evbuffer *output, const Error *failure)
{
    Listing *listing = context;
    Listings *listings = listing->owner;
    take_pages(listing, output);
    Error past_end;
    error_set(&past_end, ERROR_NOT_FOUND, "the listing has no more pages; list the queue again");
    answer_waiters(listing, (Reply){.error = failure != NULL ? failure : &past_end});
    listing->is_finished = true;
    mark_used(listing);
    if (failure == NULL && listing->page_ends.count > 1) {
        evict_listings(listings, listing);
    } else {
        drop_listing(listings, listing);
    }
}

static Listing *find_listing(const Listings *listings, uint64_t id, const Caller *caller)
{
    Listing *listing = NULL;
    DL_SEARCH_SCALAR(listings->kept, listing, id, id);
    return listing != NULL && belongs_to(listing, caller) ? listing : NULL;
}

bool listings_send_page(Listings *listings, Call *call, const char *token)
{
    char *rest = NULL;
    Listing *listing = find_listing(listings, strtoull(token, &rest, 16), &call->peer->caller);
    size_t number = *rest == '-' ? strtoull(rest + 1, NULL, 10) : SIZE_MAX;
    bool is_made = listing != NULL && number < listing->page_ends.count;
    bool is_next = listing != NULL && number == listing->page_ends.count && !listing->is_finished;
    if (!is_made && !is_next) {
        return FAIL(call->error, ERROR_NOT_FOUND,
                    "the page token '%s' is unknown or has expired; list the queue again", token);
    }
    mark_used(listing);
    DeferredReply deferred = call_defer(call);
    if (is_made) {
        Reply reply = reply_with_page(listing, number);
        deferred_reply_send(&deferred, &reply);
    } else {
        ARRAY_PUSH(listing->waiters, deferred);
    }
    return true;
}

/* --- Walking the queue --- */

enum {
    QUICK_JOBS_MAX = 2000, /* a few milliseconds of the loop */
    GROUP_SIZE = 32,
    PAGE_NODES_MAX = 100000, /* a page ends once its placements have this many */
};

/* The input of the task that makes a listing. */
typedef struct {
    QueueQuery query;
    const Listings *listings;
    Engine *engine;
    int64_t sequence;
    uint64_t listing_id;
} QueueWalk;

typedef struct {
    Decision decision;
    int64_t position;
} ListedJob;

/* Jobs are prefetched and then packed in groups. A group is large enough for the prefetches to
 * finish, and small enough to stay in the cache. */
typedef struct {
    const QueueWalk *walk;
    struct evbuffer *output;
    Fairshare__V1__ListQueueResponse *heading; /* what a page has besides its jobs */
    Arena *heading_arena;
    ListedJob group[GROUP_SIZE];
    size_t group_count;
    Arena group_arena;
    PackedMessage page;
    size_t job_count;  /* of the page, with the group */
    size_t node_count; /* the same */
    size_t page_count;
    size_t reserved_nodes; /* of all pages */
} Paging;

static const Partition *next_partition(const QueueWalk *walk, const Partition *previous)
{
    if (walk->query.partition != NULL) {
        return previous == NULL ? walk->query.partition : NULL;
    }
    return partition_next(engine_site(walk->engine), previous);
}

/* The most jobs of the partition that can be listed. */
static int64_t listed_bound(const QueueWalk *walk, const Partition *partition)
{
    const Fairshare__V1__ListQueueRequest *request = walk->query.request;
    if (text_is_given(request->id)) {
        const Job *job = job_find(partition->cluster, request->id);
        return job != NULL && job->partition == partition && job->state == JOB_PENDING &&
               visibility_has_job(&walk->query.visibility, job);
    }
    return request->limit > 0 ? amount_min(request->limit, partition->jobs.pending)
                              : partition->jobs.pending;
}

static PlanKind plan_kind_of(const QueueWalk *walk)
{
    return walk->query.request->projected ? PLAN_PROJECTED : PLAN_QUEUE;
}

static bool is_slow_walk(const QueueWalk *walk)
{
    const Fairshare__V1__ListQueueRequest *request = walk->query.request;
    bool is_filtered = !visibility_is_full(&walk->query.visibility) ||
                       walk->query.project != NULL || text_is_given(request->user) ||
                       text_is_given(request->id) || text_is_given(request->search);
    int64_t walked = 0;
    for (const Partition *at = next_partition(walk, NULL); at; at = next_partition(walk, at)) {
        int64_t bound = listed_bound(walk, at);
        bound = bound > 0 && is_filtered ? at->jobs.pending : bound;
        if (bound > 0 && plan_is_slow(at, plan_kind_of(walk), bound)) {
            return true;
        }
        walked += bound;
    }
    return walked > QUICK_JOBS_MAX;
}

static bool matches_search(const Job *job, const char *text)
{
    return strcasestr(job->id, text) != NULL ||
           strcasestr(job->membership->entity.name, text) != NULL ||
           strcasestr(job->membership->parent->entity.name, text) != NULL;
}

static bool is_wanted(const QueueWalk *walk, const Job *job)
{
    const Fairshare__V1__ListQueueRequest *request = walk->query.request;
    return visibility_has_job(&walk->query.visibility, job) &&
           (walk->query.project == NULL ||
            share_node_is_within(job->membership, walk->query.project)) &&
           (!text_is_given(request->user) ||
            strcmp(request->user, job->membership->entity.name) == 0) &&
           (!text_is_given(request->id) || strcmp(request->id, job->id) == 0) &&
           (!text_is_given(request->search) || matches_search(job, request->search));
}

static void pack_group(Paging *paging)
{
    const QueueWalk *walk = paging->walk;
    Fairshare__V1__QueuedJob *jobs[GROUP_SIZE];
    for (size_t i = 0; i < paging->group_count; i++) {
        const Decision *decision = &paging->group[i].decision;
        jobs[i] = decision_to_message_for_packing(&paging->group_arena, decision,
                                                  &walk->query.visibility);
        jobs[i]->position = paging->group[i].position;
        if (walk->query.request->with_forecast) {
            jobs[i]->forecast =
                forecaster_describe(walk->listings->forecaster, engine_now(walk->engine),
                                    &paging->group_arena, decision);
        }
    }
    Fairshare__V1__ListQueueResponse part = FAIRSHARE__V1__LIST_QUEUE_RESPONSE__INIT;
    part.jobs = jobs;
    part.n_jobs = paging->group_count;
    packed_message_add(&paging->page, &part.base);
    paging->group_count = 0;
    arena_reset(&paging->group_arena);
}

static void finish_page(Paging *paging, bool is_last)
{
    pack_group(paging);
    ShortText token =
        units_format("%" PRIx64 "-%zu", paging->walk->listing_id, ++paging->page_count);
    Fairshare__V1__ListQueueResponse heading = *paging->heading;
    heading.next_page_token = is_last ? "" : token.text;
    packed_message_add(&paging->page, &heading.base);
    uint32_t frame_header = htonl((uint32_t)paging->page.count);
    evbuffer_add(paging->output, &frame_header, sizeof(frame_header));
    evbuffer_add(paging->output, paging->page.items, paging->page.count);
    paging->page.count = 0;
    paging->job_count = 0;
    paging->node_count = 0;
}

static void add_job(Paging *paging, const Decision *decision, int64_t position)
{
    if (paging->job_count == paging->walk->query.page_size ||
        paging->node_count >= PAGE_NODES_MAX) {
        finish_page(paging, false);
    } else if (paging->group_count == GROUP_SIZE) {
        pack_group(paging);
    }
    job_prefetch(decision->job);
    __builtin_prefetch(decision->job->membership->entity.name);
    paging->group[paging->group_count++] = (ListedJob){*decision, position};
    paging->job_count++;
    paging->node_count += decision->placement != NULL ? decision->placement->nodes.count : 0;
}

static void list_partition(Paging *paging, const Partition *partition)
{
    const QueueWalk *walk = paging->walk;
    Planner *planner = engine_planner(walk->engine);
    int64_t left = listed_bound(walk, partition);
    if (left == 0) {
        return;
    }
    plan_begin(planner, engine_site(walk->engine), partition, plan_kind_of(walk));
    Decision decision;
    for (int64_t position = 1; left > 0 && plan_next(planner, &decision); position++) {
        if (is_wanted(walk, decision.job)) {
            bool was_within = paging->reserved_nodes <= RESERVED_NODES_MAX;
            decision_limit_placement(&decision, &paging->reserved_nodes);
            add_job(paging, &decision, position);
            if (was_within && paging->reserved_nodes > RESERVED_NODES_MAX) {
                MESSAGE_APPEND(paging->heading_arena, paging->heading, warnings,
                               RESERVED_NODES_WARNING);
            }
            left--;
        }
    }
    pack_group(paging); /* the next plan frees this one's placements */
}

static Fairshare__V1__ListQueueResponse *create_heading(const QueueWalk *walk, Arena *arena)
{
    const Engine *engine = walk->engine;
    Fairshare__V1__ListQueueResponse *page = ARENA_MESSAGE(arena, list_queue_response);
    page->time = engine_now(engine);
    page->sequence = walk->sequence;
    for (const Partition *at = next_partition(walk, NULL); at; at = next_partition(walk, at)) {
        page->pending_jobs += at->jobs.pending;
        Error warning;
        if (partition_is_overfull(at, &warning)) {
            MESSAGE_APPEND_TEXT(arena, page, warnings, warning.message);
        }
    }
    const StartForecasts *forecasts = forecaster_latest(walk->listings->forecaster);
    if (walk->query.request->with_forecast && page->pending_jobs > 0) {
        page->forecast_time = forecasts->time;
        page->forecast_horizon = zero_if_never(forecasts->horizon);
        if (forecasts->time == 0 && !forecaster_is_worth_a_wait(engine)) {
            MESSAGE_APPEND(arena, page, warnings,
                           "the queue is too long to wait for a forecast of the starts; ask again "
                           "in a minute");
        }
    }
    return page;
}

/* The output is one page or more, each as a frame. */
static void produce_pages(const void *input, struct evbuffer *output)
{
    const QueueWalk *walk = input;
    Arena arena = {0};
    Paging paging = {.walk = walk,
                     .output = output,
                     .heading = create_heading(walk, &arena),
                     .heading_arena = &arena};
    for (const Partition *at = next_partition(walk, NULL); at; at = next_partition(walk, at)) {
        list_partition(&paging, at);
    }
    finish_page(&paging, true);
    ARRAY_FREE(paging.page);
    arena_free(&paging.group_arena);
    arena_free(&arena);
}

void listings_begin(Listings *listings, Call *call, const QueueQuery *query)
{
    if (query->request->with_forecast && !forecaster_is_ready(listings->forecaster, call, NULL)) {
        return;
    }
    QueueWalk walk = {*query, listings, call->engine, call->sequence, ++listings->last_id};
    bool is_slow = is_slow_walk(&walk);
    if (is_slow && !scan_find_room(listings->tasks, call)) {
        return;
    }
    Listing *listing = memory_new(1, sizeof(*listing));
    *listing = (Listing){listings, walk.listing_id, .caller = call->peer->caller,
                         .is_for_guest = call->is_guest};
    ARRAY_PUSH(listing->waiters, call_defer(call));
    DL_PREPEND(listings->kept, listing);
    task_run(listings->tasks, &(Task){produce_pages, &walk, is_slow, call->is_guest, finish_listing,
                                      listing, .take_part = take_pages});
}

Listings *listings_create(Tasks *tasks, Forecaster *forecaster)
{
    Listings *listings = memory_new(1, sizeof(*listings));
    *listings = (Listings){tasks, .forecaster = forecaster};
    /* Random, so that a token from before a restart does not name a new listing. */
    evutil_secure_rng_get_bytes(&listings->last_id, sizeof(listings->last_id));
    return listings;
}

void listings_expire(Listings *listings)
{
    int64_t now_ms = clock_monotonic_ms();
    for (Listing *listing = listings->kept, *next = NULL; listing != NULL; listing = next) {
        next = listing->next;
        if (listing->is_finished && now_ms - listing->last_use_ms >= LIFETIME_MS) {
            drop_listing(listings, listing);
        }
    }
}

void listings_free(Listings *listings)
{
    while (listings->kept != NULL) {
        drop_listing(listings, listings->kept);
    }
    free(listings);
}
