#include "daemon/plans/listings.h"

#include <event2/util.h>
#include <inttypes.h>

#include "daemon/clock.h"
#include "proto/codec/frame.h"

enum {
    LIFETIME_MS = 60000,
    TOTAL_SIZE_MAX = 512 << 20,
    COUNT_MAX = 4096,
    COUNT_PER_GUEST_MAX = 16,
};

typedef struct Listing {
    uint64_t id;
    int64_t last_use_ms;
    size_t size;
    ListingOwner owner;
    ARRAY(struct evbuffer *) pages;
} Listing;

/* A token from before a restart must not name a new listing. */
void listings_init(Listings *listings)
{
    evutil_secure_rng_get_bytes(&listings->last_id, sizeof(listings->last_id));
}

uint64_t listings_new_id(Listings *listings)
{
    return ++listings->last_id;
}

ShortText listing_token(uint64_t id, size_t page)
{
    return units_format("%" PRIx64 "-%zu", id, page);
}

static void drop(Listings *listings, size_t position)
{
    Listing *listing = listings->kept.items[position];
    ARRAY_REMOVE(listings->kept, position);
    for (size_t i = 0; i < listing->pages.count; i++) {
        evbuffer_free(listing->pages.items[i]);
    }
    ARRAY_FREE(listing->pages);
    free(listing);
}

/* Root by way of the network is not the root who is an administrator. */
static bool belongs_to(const Listing *listing, const Caller *caller)
{
    const Caller *owner = &listing->owner.caller;
    return owner->is_owner == caller->is_owner && strcmp(owner->name, caller->name) == 0;
}

/* Keeps the most recently used that fit beside the new one. */
static void make_room(Listings *listings, const Listing *new)
{
    size_t size = new->size;
    int count = 1;
    int own_count = 1;
    for (size_t i = listings->kept.count; i > 0; i--) {
        const Listing *kept = listings->kept.items[i - 1];
        if (kept->owner.is_guest != new->owner.is_guest) {
            continue;
        }
        own_count += new->owner.is_guest &&belongs_to(kept, &new->owner.caller);
        if (size + kept->size > TOTAL_SIZE_MAX || count >= COUNT_MAX ||
            (own_count > COUNT_PER_GUEST_MAX && belongs_to(kept, &new->owner.caller))) {
            drop(listings, i - 1);
        } else {
            size += kept->size;
            count++;
        }
    }
}

/* The pages are moved and not copied: the whole queue can be 100 MB. */
void listings_keep(Listings *listings, uint64_t id, const ListingOwner *owner,
                   struct evbuffer *pages)
{
    Listing *listing = memory_new(1, sizeof(*listing));
    *listing = (Listing){id, clock_monotonic_ms(), evbuffer_get_length(pages), *owner, {0}};
    uint8_t header[FRAME_HEADER_SIZE];
    while (evbuffer_remove(pages, header, sizeof(header)) == sizeof(header)) {
        struct evbuffer *page = evbuffer_new();
        evbuffer_remove_buffer(pages, page, frame_message_size(header));
        ARRAY_PUSH(listing->pages, page);
    }
    if (listing->pages.count > 1) {
        make_room(listings, listing);
    } else {
        listings_expire(listings);
    }
    ARRAY_PUSH(listings->kept, listing);
}

/* One of a single page has no token in anybody's hands, and is dropped at the next expiry. */
static void note_use(Listings *listings, size_t position)
{
    Listing *listing = listings->kept.items[position];
    ARRAY_REMOVE(listings->kept, position);
    if (listing->pages.count > 1) {
        listing->last_use_ms = clock_monotonic_ms();
        ARRAY_PUSH(listings->kept, listing);
    } else {
        listing->last_use_ms -= LIFETIME_MS;
        ARRAY_INSERT(listings->kept, 0, listing);
    }
}

bool listings_find_page(Listings *listings, const Caller *caller, const char *token,
                        ProtobufCBinaryData *page, Error *error)
{
    char *rest = NULL;
    uint64_t id = strtoull(token, &rest, 16);
    size_t number = *rest == '-' ? strtoull(rest + 1, NULL, 10) : SIZE_MAX;
    for (size_t i = 0; i < listings->kept.count; i++) {
        const Listing *listing = listings->kept.items[i];
        if (listing->id == id && number < listing->pages.count && belongs_to(listing, caller)) {
            page->len = evbuffer_get_length(listing->pages.items[number]);
            page->data = evbuffer_pullup(listing->pages.items[number], -1);
            note_use(listings, i);
            return true;
        }
    }
    return FAIL(error, ERROR_NOT_FOUND,
                "the page token '%s' is unknown or has expired; list the queue again", token);
}

void listings_expire(Listings *listings)
{
    while (listings->kept.count > 0 &&
           clock_monotonic_ms() - listings->kept.items[0]->last_use_ms >= LIFETIME_MS) {
        drop(listings, 0);
    }
}

void listings_free(Listings *listings)
{
    while (listings->kept.count > 0) {
        drop(listings, 0);
    }
    ARRAY_FREE(listings->kept);
}
