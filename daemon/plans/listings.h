/* Listings of the queue, kept so that all of their pages come from one instant. A page is sent as
 * soon as it is made, so a client reads one while a child works on the next.
 *
 * One is kept for a minute after its last use, and only for the caller that asked for it. Guests'
 * listings and the others' have 512 MiB each, and one guest may have 16 and 128 MiB. Beyond that,
 * the longest unused go first, though never the latest or one that is still being made. */
#pragma once

#include "daemon/rpc/call.h"
#include "lib/common/memory.h"
#include "lib/common/units.h"

typedef struct Listing Listing;

typedef struct {
    ARRAY(Listing *) kept; /* the longest unused first */
    uint64_t last_id;
} Listings;

void listings_init(Listings *listings);
void listings_free(Listings *listings);

/* An empty listing, whose first page will answer the call. It lasts at least to listing_finish. */
Listing *listings_begin(Listings *listings, Call *call);

uint64_t listing_id(const Listing *listing);

/* The token of a listing's page, counted from 0. */
ShortText listing_token(uint64_t id, size_t page);

/* For Task.take_part and Task.deliver, with a Listing. The output is its pages, as frames. */
void listing_take_pages(void *context, struct evbuffer *output);
void listing_finish(void *context, struct evbuffer *output, const Error *failure);

/* Answers the call with the page, now or once it is made. Returns as a handler does. */
bool listings_send_page(Listings *listings, Call *call, const char *token);

void listings_expire(Listings *listings);
