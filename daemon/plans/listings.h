/* Listings of the queue, kept so that all of their pages come from one instant.
 *
 * One is kept for a minute after its last use, and only for the caller that asked for it. Guests'
 * listings and the others' have 512 MiB each, and one guest may have 16 and 128 MiB. Beyond that,
 * the longest unused go first. */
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

/* Where each page of a listing begins, while it is being written. Empty when zeroed. */
typedef ARRAY(size_t) PageOffsets;

void listing_add_page(struct evbuffer *listing, PageOffsets *offsets, const ProtobufCMessage *page);

/* Ends it with the offsets, so that the loop need not walk the pages, and frees them. */
void listing_finish(struct evbuffer *listing, PageOffsets *offsets);

/* Takes the contents of a finished `listing`, and gives its first page. It is kept if it has more.
 * The caller frees the data of a page, here and below. */
ProtobufCBinaryData listings_add(Listings *listings, uint64_t id, const ListingOwner *owner,
                                 struct evbuffer *listing);

bool listings_find_page(Listings *listings, const Caller *caller, const char *token,
                        ProtobufCBinaryData *page, Error *error);

void listings_expire(Listings *listings);
