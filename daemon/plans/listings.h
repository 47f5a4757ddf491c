/* ListQueue: walks the queue, packs it into pages, and keeps the pages, so that all of them come
 * from one instant. A long listing is made by a child. Each page is sent as soon as it is made, so
 * a client reads one page while the child works on the next.
 *
 * A listing is kept for a minute after its last use, and only for the caller that asked for it.
 * Guests' listings have 512 MiB together, and so have the others'. One guest may keep 16 listings
 * and 128 MiB. Beyond these limits the least recently used listings are dropped, but never the
 * newest, nor one that is still being made. */
#pragma once

#include "daemon/identity/visibility.h"
#include "daemon/os/tasks.h"
#include "daemon/plans/forecaster.h"

typedef struct Listings Listings;

/* The arguments are borrowed. */
Listings *listings_create(Tasks *tasks, Forecaster *forecaster);

/* Call after tasks_free. */
void listings_free(Listings *listings);

/* A ListQueue request whose names have been looked up. */
typedef struct {
    const Fairshare__V1__ListQueueRequest *request;
    const Partition *partition; /* or NULL for all */
    const ShareNode *project;   /* or NULL for all */
    Visibility visibility;
    size_t page_size;
} QueueQuery;

/* Begins a listing, whose first page answers the call; or postpones the call. */
void listings_begin(Listings *listings, Call *call, const QueueQuery *query);

/* Answers the call with a later page, now or once it is made. Returns as a handler does. */
bool listings_send_page(Listings *listings, Call *call, const char *token);

/* Call each second. */
void listings_expire(Listings *listings);
