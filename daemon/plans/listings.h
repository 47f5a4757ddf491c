/* Listings of the queue, kept so that all of their pages come from one instant.
 *
 * One is kept for a minute after its last use, and only for the caller that asked for it. Guests'
 * listings and the others' have 512 MiB each, and one guest may have 16. Beyond that, the longest
 * unused go first. */
#pragma once

#include "daemon/net/connection.h"
#include "lib/base/memory.h"
#include "lib/config/units.h"

typedef struct {
    ARRAY(struct Listing *) kept; /* the longest unused first */
    uint64_t last_id;
} Listings;

typedef struct {
    Caller caller;
    bool is_guest;
} ListingOwner;

void listings_init(Listings *listings);
void listings_free(Listings *listings);

uint64_t listings_new_id(Listings *listings);

/* The token of a listing's page, counted from 0. */
ShortText listing_token(uint64_t id, size_t page);

/* Takes the frames of the pages from `pages`. */
void listings_keep(Listings *listings, uint64_t id, const ListingOwner *owner,
                   struct evbuffer *pages);

/* The packed page. It lasts until the listings are next used. */
bool listings_find_page(Listings *listings, const Caller *caller, const char *token,
                        ProtobufCBinaryData *page, Error *error);

void listings_expire(Listings *listings);
