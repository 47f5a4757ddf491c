/* Watches: each gets its partition's plan at once, and again whenever that changes.
 *
 * All watchers of a partition share one plan, made at most every 100 ms. A watcher that has not
 * read its last plan is sent nothing; once it has, it gets the latest. */
#pragma once

#include "daemon/rpc/call.h"

typedef struct {
    ARRAY(struct Feed *) feeds;
    struct event *round;
    int64_t last_round_ms;
} Watches;

void watches_init(struct Daemon *daemon);
void watches_free(Watches *watches);

/* Takes over the answering of the call. */
bool watches_add(Call *call, const Partition *partition);

/* Call after a commit, and each second. Plans are looked at as soon as the interval allows. */
void watches_review(struct Daemon *daemon);
