#include "daemon/plans/listings.h"

#include <event2/util.h>
#include <inttypes.h>

#include "daemon/clock.h"
#include "proto/codec/frame.h"

enum {
    LIFETIME_MS = 60000,
    TOTAL_SIZE_MAX = 512 << 20,
    COUNT_MAX = 4096,
};

typedef struct Listing {
    uint64_t id;
    int64_t last_use_ms;
    size_t size;
    ARRAY(ProtobufCBinaryData) pages;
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

static void drop_first(Listings *listings)
{
    Listing *listing = listings->kept.items[0];
    ARRAY_REMOVE(listings->kept, 0);
    for (size_t i = 0; i < listing->pages.count; i++) {
        free(listing->pages.items[i].data);
    }
    ARRAY_FREE(listing->pages);
    free(listing);
}

static void make_room(Listings *listings, size_t size)
{
    for (size_t i = 0; i < listings->kept.count; i++) {
        size += listings->kept.items[i]->size;
    }
    while (listings->kept.count > 0 &&
           (size > TOTAL_SIZE_MAX || listings->kept.count >= COUNT_MAX)) {
        size -= listings->kept.items[0]->size;
        drop_first(listings);
    }
}

void listings_keep(Listings *listings, uint64_t id, struct evbuffer *pages)
{
    Listing *listing = memory_new(1, sizeof(*listing));
    *listing = (Listing){id, clock_monotonic_ms(), evbuffer_get_length(pages), {0}};
    make_room(listings, listing->size);
    uint8_t header[FRAME_HEADER_SIZE];
    while (evbuffer_remove(pages, header, sizeof(header)) == sizeof(header)) {
        ProtobufCBinaryData page = {.len = frame_message_size(header)};
        page.data = memory_new(page.len + 1, 1);
        evbuffer_remove(pages, page.data, page.len);
        ARRAY_PUSH(listing->pages, page);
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

bool listings_find_page(Listings *listings, const char *token, ProtobufCBinaryData *page,
                        Error *error)
{
    char *rest = NULL;
    uint64_t id = strtoull(token, &rest, 16);
    size_t number = *rest == '-' ? strtoull(rest + 1, NULL, 10) : SIZE_MAX;
    for (size_t i = 0; i < listings->kept.count; i++) {
        const Listing *listing = listings->kept.items[i];
        if (listing->id == id && number < listing->pages.count) {
            *page = listing->pages.items[number];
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
        drop_first(listings);
    }
}

void listings_free(Listings *listings)
{
    while (listings->kept.count > 0) {
        drop_first(listings);
    }
    ARRAY_FREE(listings->kept);
}
