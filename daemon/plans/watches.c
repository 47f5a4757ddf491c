#include "daemon/plans/watches.h"

#include "daemon/daemon.h"
#include "daemon/plans/offers.h"

enum {
    ROUND_INTERVAL_MS = 100,
    WATCHES_PER_CONNECTION_MAX = 16, /* of one partition */
};

typedef struct {
    ReplyAddress address;
    int64_t first_sequence; /* no earlier plan will do */
    bool has_plan;
    uint64_t signature; /* of the plan that it was sent last */
    uint64_t mark;      /* the end of that plan in its connection's output */
} Watcher;

/* What a plan is made from. */
typedef struct {
    int64_t sequence;
    int64_t time;
} Moment;

/* The watchers of one partition. It lasts as long as the daemon. */
typedef struct Feed {
    Daemon *daemon;
    int64_t partition_id;
    ARRAY(Watcher) watchers;
    Offers latest; /* owned */
    Moment moment; /* of the latest plan, or of the one being made */
    bool is_planning;
} Feed;

static bool is_current(const Feed *feed)
{
    return feed->moment.sequence == feed->daemon->sequence &&
           feed->moment.time == engine_now(feed->daemon->engine);
}

static bool is_ready(const Feed *feed, const Watcher *watcher)
{
    return !watcher->has_plan || connection_has_read(feed->daemon->connections,
                                                     watcher->address.connection_id, watcher->mark);
}

static bool lacks_latest(const Feed *feed, const Watcher *watcher)
{
    return !watcher->has_plan || watcher->signature != feed->latest.signature;
}

static void push(Feed *feed)
{
    const Connections *connections = feed->daemon->connections;
    for (size_t i = 0; i < feed->watchers.count; i++) {
        Watcher *watcher = &feed->watchers.items[i];
        if (!lacks_latest(feed, watcher)) {
            continue;
        }
        if (watcher->first_sequence > feed->moment.sequence || !is_ready(feed, watcher)) {
            watches_review(feed->daemon);
            continue;
        }
        reply_send(connections, watcher->address,
                   &(Reply){.body = feed->latest.response, .more = true});
        watcher->has_plan = true;
        watcher->signature = feed->latest.signature;
        watcher->mark = connection_mark(connections, watcher->address.connection_id);
    }
}

static void receive_plan(void *context, const Offers *offers, const Error *failure)
{
    Feed *feed = context;
    feed->is_planning = false;
    if (failure != NULL) {
        feed->moment = (Moment){0}; /* the next tick tries again */
        return;
    }
    free(feed->latest.response.data);
    feed->latest = *offers;
    feed->latest.response.data =
        memcpy(memory_new(offers->response.len, 1), offers->response.data, offers->response.len);
    push(feed);
    if (!is_current(feed)) {
        watches_review(feed->daemon);
    }
}

static void end_watches(Feed *feed, const Partition *partition)
{
    Error error;
    error_set(&error, ERROR_NOT_FOUND, "partition '%s' was removed; watch another",
              partition->entity.name);
    for (size_t i = 0; i < feed->watchers.count; i++) {
        reply_send(feed->daemon->connections, feed->watchers.items[i].address,
                   &(Reply){.error = &error});
    }
    feed->watchers.count = 0;
}

/* Returns whether any that stay could take a plan now. */
static bool drop_departed(Feed *feed)
{
    bool any_is_ready = false;
    size_t kept = 0;
    for (size_t i = 0; i < feed->watchers.count; i++) {
        const Watcher *watcher = &feed->watchers.items[i];
        if (connection_output(feed->daemon->connections, watcher->address.connection_id) != NULL) {
            any_is_ready = any_is_ready || is_ready(feed, watcher);
            feed->watchers.items[kept++] = *watcher;
        }
    }
    feed->watchers.count = kept;
    return any_is_ready;
}

static void refresh(Feed *feed)
{
    Daemon *daemon = feed->daemon;
    const Partition *partition =
        registry_get(&engine_site(daemon->engine)->partitions, feed->partition_id);
    bool any_is_ready = drop_departed(feed);
    if (feed->watchers.count == 0 || feed->is_planning) {
        return;
    }
    if (partition->entity.removed) {
        end_watches(feed, partition);
    } else if (is_current(feed)) {
        push(feed);
    } else if (any_is_ready) {
        feed->moment = (Moment){daemon->sequence, engine_now(daemon->engine)};
        feed->is_planning = true;
        offers_request(daemon, partition, false, receive_plan, feed);
    } else {
        watches_review(daemon);
    }
}

static void on_round(evutil_socket_t unused, short what, void *context)
{
    (void)unused;
    (void)what;
    Daemon *daemon = context;
    daemon->watches.last_round_ms = clock_monotonic_ms();
    daemon_catch_up(daemon);
    for (size_t i = 0; i < daemon->watches.feeds.count; i++) {
        refresh(daemon->watches.feeds.items[i]);
    }
}

void watches_review(Daemon *daemon)
{
    Watches *watches = &daemon->watches;
    if (watches->feeds.count > 0 && !evtimer_pending(watches->round, NULL)) {
        /* libevent counts from the time that it read before this turn, which may be long ago. */
        event_base_update_cache_time(daemon->loop);
        int64_t wait = watches->last_round_ms + ROUND_INTERVAL_MS - clock_monotonic_ms();
        struct timeval delay = clock_interval(amount_max(wait, 0));
        event_add(watches->round, &delay);
    }
}

static Feed *ensure_feed(Daemon *daemon, int64_t partition_id)
{
    Watches *watches = &daemon->watches;
    for (size_t i = 0; i < watches->feeds.count; i++) {
        if (watches->feeds.items[i]->partition_id == partition_id) {
            return watches->feeds.items[i];
        }
    }
    Feed *feed = memory_new(1, sizeof(*feed));
    *feed = (Feed){.daemon = daemon, .partition_id = partition_id};
    ARRAY_PUSH(watches->feeds, feed);
    return feed;
}

bool watches_add(Call *call, const Partition *partition)
{
    Feed *feed = ensure_feed(call->daemon, partition->entity.id);
    int count = 0;
    for (size_t i = 0; i < feed->watchers.count; i++) {
        count += feed->watchers.items[i].address.connection_id == call->address.connection_id;
    }
    if (count >= (call->is_guest ? 1 : WATCHES_PER_CONNECTION_MAX)) {
        return FAIL(call->error, ERROR_RESOURCE_EXHAUSTED,
                    "this connection already watches partition '%s'; once is enough",
                    partition->entity.name);
    }
    Watcher watcher = {.address = call->address, .first_sequence = call->daemon->sequence};
    ARRAY_PUSH(feed->watchers, watcher);
    call->answer = ANSWER_LATER;
    call->daemon->watches.last_round_ms = clock_monotonic_ms();
    refresh(feed);
    return true;
}

void watches_init(Daemon *daemon)
{
    daemon->watches.round = evtimer_new(daemon->loop, on_round, daemon);
}

void watches_free(Watches *watches)
{
    for (size_t i = 0; i < watches->feeds.count; i++) {
        Feed *feed = watches->feeds.items[i];
        free(feed->latest.response.data);
        ARRAY_FREE(feed->watchers);
        free(feed);
    }
    ARRAY_FREE(watches->feeds);
    event_free(watches->round);
}
