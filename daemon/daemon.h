/* The running daemon: its parts, from start-up to a clean stop.
 *
 * A request goes net/connection -> rpc/dispatch -> handlers/ -> the engine. A write then goes on
 * through rpc/command and rpc/batch to store/, and is answered once it is on disk. */
#pragma once

#include <event2/event.h>

#include "daemon/net/connection.h"
#include "daemon/net/listener.h"
#include "daemon/options.h"
#include "daemon/plans/listings.h"
#include "daemon/plans/watches.h"
#include "daemon/rpc/batch.h"
#include "daemon/store/store.h"
#include "daemon/work/reporter.h"
#include "daemon/work/tasks.h"
#include "lib/plan/plan.h"

typedef struct Daemon {
    const Options *options;
    struct event_base *loop;
    struct event *tick;
    struct event *signals[3];
    Clock clock;
    ShortText user_name; /* its own, looked up once: a directory service may be slow */
    Error config_error;  /* why the latest reload was rejected, if it was */

    Store *store;
    Engine *engine;   /* replaced after a failed commit: keep ids, not pointers into it */
    int64_t sequence; /* of the latest write */
    Batch batch;

    Listener listener;
    Connections connections;
    Arena arena; /* of the request in hand */

    Planner planner;
    Watches watches;
    Listings listings;
    Tasks tasks;
    Reporter *reporter;
} Daemon;

/* Serves until SIGTERM or SIGINT. */
bool daemon_run(const Options *options, Error *error);

/* Readies the engine for a read: commits the open batch, then advances to the present. */
void daemon_catch_up(Daemon *daemon);
