/* Walks the queue for ListQueue, and packs it into pages. */
#pragma once

#include <event2/buffer.h>
#include <fairshare/v1/plan.pb-c.h>

#include "daemon/identity/visibility.h"
#include "lib/engine/model/partition.h"
#include "lib/engine/model/share_node.h"

typedef struct {
    struct Daemon *daemon;
    const Fairshare__V1__ListQueueRequest *request;
    const Partition *partition; /* or NULL for all */
    const ShareNode *project;   /* or NULL for all */
    Visibility visibility;
    size_t page_size;
    uint64_t listing_id;
} QueueQuery;

bool queue_pages_are_slow(const QueueQuery *query);

/* For Task.produce, with a QueueQuery. Writes one page or more, as frames. */
void queue_pages_produce(const void *input, struct evbuffer *output);
