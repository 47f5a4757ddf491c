#include "daemon/plans/listings.h"

#include <event2/util.h>
#include <inttypes.h>

#include "daemon/clock.h"
#include "daemon/net/reply.h"
#include "proto/codec/frame.h"

enum {
    LIFETIME_MS = 60000,
    TOTAL_SIZE_MAX = 512 << 20,
    COUNT_MAX = 4096,
    COUNT_PER_GUEST_MAX = 16,
    SIZE_PER_GUEST_MAX = 128 << 20,
};

typedef struct Listing {
    uint64_t id;
    int64_t last_use_ms;
    size_t size;
    ListingOwner owner;
    struct evbuffer *bytes; /* the pages as frames, their offsets, and their number */
    size_t page_count;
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
    evbuffer_free(listing->bytes);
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
    size_t own_size = new->size;
    int count = 1;
    int own_count = 1;
    for (size_t i = listings->kept.count; i > 0; i--) {
        const Listing *kept = listings->kept.items[i - 1];
        if (kept->owner.is_guest != new->owner.is_guest) {
            continue;
        }
        bool is_own = new->owner.is_guest &&belongs_to(kept, &new->owner.caller);
        own_count += is_own;
        own_size += is_own ? kept->size : 0;
        if (size + kept->size > TOTAL_SIZE_MAX || count >= COUNT_MAX ||
            (is_own && (own_count > COUNT_PER_GUEST_MAX || own_size > SIZE_PER_GUEST_MAX))) {
            drop(listings, i - 1);
        } else {
            size += kept->size;
            count++;
        }
    }
}

void listing_add_page(struct evbuffer *listing, PageOffsets *offsets, const ProtobufCMessage *page)
{
    ARRAY_PUSH(*offsets, evbuffer_get_length(listing));
    frame_append(listing, page);
}

void listing_finish(struct evbuffer *listing, PageOffsets *offsets)
{
    evbuffer_add(listing, offsets->items, offsets->count * sizeof(size_t));
    evbuffer_add(listing, &offsets->count, sizeof(size_t));
    ARRAY_FREE(*offsets);
}

static void copy_out(const Listing *listing, size_t offset, void *bytes, size_t size)
{
    struct evbuffer_ptr position;
    evbuffer_ptr_set(listing->bytes, &position, offset, EVBUFFER_PTR_SET);
    evbuffer_copyout_from(listing->bytes, &position, bytes, size);
}

static ProtobufCBinaryData copy_page(const Listing *listing, size_t number)
{
    size_t offset = 0;
    copy_out(listing, listing->size - (listing->page_count - number + 1) * sizeof(size_t), &offset,
             sizeof(offset));
    uint8_t header[FRAME_HEADER_SIZE];
    copy_out(listing, offset, header, sizeof(header));
    ProtobufCBinaryData page = {.len = frame_message_size(header)};
    page.data = memory_new(page.len + 1, 1);
    copy_out(listing, offset + sizeof(header), page.data, page.len);
    return page;
}

/* The bytes are moved and not copied: the whole queue can be 100 MB. */
ProtobufCBinaryData listings_add(Listings *listings, uint64_t id, const ListingOwner *owner,
                                 struct evbuffer *listing)
{
    Listing new = {id, clock_monotonic_ms(), evbuffer_get_length(listing), *owner,
                   .bytes = listing};
    copy_out(&new, new.size - sizeof(size_t), &new.page_count, sizeof(size_t));
    ProtobufCBinaryData first_page = copy_page(&new, 0);
    if (new.page_count > 1) {
        new.bytes = evbuffer_new();
        evbuffer_add_buffer(new.bytes, listing);
        make_room(listings, &new);
        ARRAY_PUSH(listings->kept, memcpy(memory_new(1, sizeof(new)), &new, sizeof(new)));
    }
    return first_page;
}

bool listings_find_page(Listings *listings, const Caller *caller, const char *token,
                        ProtobufCBinaryData *page, Error *error)
{
    char *rest = NULL;
    uint64_t id = strtoull(token, &rest, 16);
    size_t number = *rest == '-' ? strtoull(rest + 1, NULL, 10) : SIZE_MAX;
    for (size_t i = 0; i < listings->kept.count; i++) {
        Listing *listing = listings->kept.items[i];
        if (listing->id == id && number < listing->page_count && belongs_to(listing, caller)) {
            *page = copy_page(listing, number);
            listing->last_use_ms = clock_monotonic_ms();
            ARRAY_REMOVE(listings->kept, i);
            ARRAY_PUSH(listings->kept, listing);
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
