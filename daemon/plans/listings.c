#include "daemon/plans/listings.h"

#include <event2/util.h>
#include <inttypes.h>

#include "daemon/os/clock.h"
#include "daemon/os/mapping.h"
#include "proto/codec/frame.h"

enum {
    LIFETIME_MS = 60000,
    TOTAL_SIZE_MAX = 512 << 20,
    COUNT_MAX = 4096,
    COUNT_PER_GUEST_MAX = 16,
    SIZE_PER_GUEST_MAX = 128 << 20,
};

struct Listing {
    Listings *owner;
    uint64_t id;
    int64_t last_use_ms;
    Caller caller;
    bool is_for_guest;
    bool is_finished;
    Mapping frames;
    ARRAY(size_t) page_ends;      /* in the frames, of the pages that are whole */
    ARRAY(DeferredReply) waiters; /* for the page after those */
};

/* A token from before a restart must not name a new listing. */
void listings_init(Listings *listings)
{
    evutil_secure_rng_get_bytes(&listings->last_id, sizeof(listings->last_id));
}

Listing *listings_begin(Listings *listings, Call *call)
{
    Listing *listing = memory_new(1, sizeof(*listing));
    *listing = (Listing){listings, ++listings->last_id, .caller = call->peer->caller,
                         .is_for_guest = call->is_guest};
    ARRAY_PUSH(listing->waiters, call_defer(call));
    ARRAY_PUSH(listings->kept, listing);
    return listing;
}

uint64_t listing_id(const Listing *listing)
{
    return listing->id;
}

ShortText listing_token(uint64_t id, size_t page)
{
    return units_format("%" PRIx64 "-%zu", id, page);
}

static void drop(Listings *listings, size_t position)
{
    Listing *listing = listings->kept.items[position];
    ARRAY_REMOVE(listings->kept, position);
    mapping_free(&listing->frames);
    ARRAY_FREE(listing->page_ends);
    ARRAY_FREE(listing->waiters);
    free(listing);
}

/* Moves it to the end of those that are kept. */
static void mark_used(Listing *listing)
{
    Listings *listings = listing->owner;
    size_t position = listings->kept.count - 1;
    while (listings->kept.items[position] != listing) {
        position--;
    }
    ARRAY_REMOVE(listings->kept, position);
    ARRAY_PUSH(listings->kept, listing);
    listing->last_use_ms = clock_monotonic_ms();
}

/* Root by way of the network is not the root who is an administrator. */
static bool belongs_to(const Listing *listing, const Caller *caller)
{
    return listing->caller.is_owner == caller->is_owner &&
           strcmp(listing->caller.name, caller->name) == 0;
}

static size_t size_of(const Listing *listing)
{
    return listing->frames.size + listing->page_ends.count * sizeof(size_t);
}

/* Keeps the most recently used that fit beside the new one. */
static void make_room(Listings *listings, const Listing *new)
{
    size_t size = size_of(new);
    size_t own_size = size;
    int count = 1;
    int own_count = 1;
    for (size_t i = listings->kept.count; i > 0; i--) {
        const Listing *kept = listings->kept.items[i - 1];
        if (kept == new || !kept->is_finished || kept->is_for_guest != new->is_for_guest) {
            continue;
        }
        bool is_own = belongs_to(kept, &new->caller) && kept->is_for_guest;
        own_count += is_own;
        own_size += is_own ? size_of(kept) : 0;
        if (size + size_of(kept) > TOTAL_SIZE_MAX || count >= COUNT_MAX ||
            (is_own && (own_count > COUNT_PER_GUEST_MAX || own_size > SIZE_PER_GUEST_MAX))) {
            drop(listings, i - 1);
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

void listing_take_pages(void *context, struct evbuffer *output)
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

void listing_finish(void *context, struct evbuffer *output, const Error *failure)
{
    Listing *listing = context;
    Listings *listings = listing->owner;
    listing_take_pages(listing, output);
    Error past_end;
    error_set(&past_end, ERROR_NOT_FOUND, "the listing has no more pages; list the queue again");
    answer_waiters(listing, (Reply){.error = failure != NULL ? failure : &past_end});
    listing->is_finished = true;
    mark_used(listing);
    if (failure == NULL && listing->page_ends.count > 1) {
        make_room(listings, listing);
    } else {
        drop(listings, listings->kept.count - 1);
    }
}

static Listing *find(const Listings *listings, uint64_t id, const Caller *caller)
{
    for (size_t i = listings->kept.count; i > 0; i--) {
        Listing *listing = listings->kept.items[i - 1];
        if (listing->id == id && belongs_to(listing, caller)) {
            return listing;
        }
    }
    return NULL;
}

bool listings_send_page(Listings *listings, Call *call, const char *token)
{
    char *rest = NULL;
    Listing *listing = find(listings, strtoull(token, &rest, 16), &call->peer->caller);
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

void listings_expire(Listings *listings)
{
    int64_t now_ms = clock_monotonic_ms();
    for (size_t i = listings->kept.count; i > 0; i--) {
        const Listing *listing = listings->kept.items[i - 1];
        if (listing->is_finished && now_ms - listing->last_use_ms >= LIFETIME_MS) {
            drop(listings, i - 1);
        }
    }
}

void listings_free(Listings *listings)
{
    while (listings->kept.count > 0) {
        drop(listings, 0);
    }
    ARRAY_FREE(listings->kept);
}
