/* The running daemon: its parts, from start-up to a clean stop.
 *
 * A request goes net/connection -> rpc/dispatch -> handlers/ -> the engine. A write then goes on
 * through rpc/command and rpc/batch to store/, and is answered once it is on disk. */
#pragma once

#include <event2/event.h>

#include "daemon/auth/quota.h"
#include "daemon/auth/secret_table.h"
#include "daemon/backup/backup.h"
#include "daemon/commit/batch.h"
#include "daemon/http/network.h"
#include "daemon/metrics/counters.h"
#include "daemon/net/connection.h"
#include "daemon/net/listener.h"
#include "daemon/options.h"
#include "daemon/os/systemd.h"
#include "daemon/os/tasks.h"
#include "daemon/os/worker.h"
#include "daemon/plans/forecaster.h"
#include "daemon/plans/listings.h"
#include "daemon/plans/watches.h"
#include "daemon/reads/readers.h"
#include "daemon/standby/group.h"
#include "daemon/store/store.h"
#include "daemon/timekeeping/clock_watch.h"
#include "lib/engine/plan/plan.h"

typedef struct Daemon {
    const Options *options;
    struct event_base *loop;
    struct event *tick;
    struct event *signals[3];
    Clock clock;
    ClockWatch clock_watch;
    Caller self;        /* its own user, looked up once: a directory service may be slow */
    Config configured;  /* by the config file and --set */
    HostSettings host;  /* borrows from those */
    Error config_error; /* why the latest reload was rejected, if it was */

    Store *store;
    Engine *engine;   /* replaced after a failed commit: keep ids, not pointers into it */
    int64_t sequence; /* of the latest write */
    Batch batch;
    Error log_warning;        /* see care/log_watch.h */
    FilesState rescued_state; /* the latest that care/rescue.h has dealt with */
    Backup backup;
    Group *group; /* NULL for a single daemon */

    Listener *listener;
    Network *network;
    Worker *user_inquirer;  /* asks the host who a local caller is */
    Worker *munge_inquirer; /* apart, since anybody on the network can keep it busy */
    Quotas quotas;
    SecretTable links; /* to the status page */
    SecretTable sessions;
    Connections *connections;
    Arena arena; /* of the request in hand */

    Planner planner;
    Watches watches;
    Listings listings;
    Forecaster forecaster;
    Tasks tasks;
    Readers *readers;

    Counters counters;
    Supervisor supervisor;
} Daemon;

/* Listens and loads the database; or gives NULL. `options` is borrowed. */
Daemon *daemon_open(const Options *options, Error *error);

/* Runs the loop until SIGTERM or SIGINT, and lets the last replies out. */
void daemon_serve(Daemon *daemon);

/* What is not committed by now is lost, as in a crash. */
void daemon_close(Daemon *daemon);

/* The time that the engine would advance to now. */
int64_t daemon_time(const Daemon *daemon);

/* The later of that and the system's clock, believed or not. Tokens expire by this. */
int64_t daemon_latest_time(const Daemon *daemon);

/* Readies the engine for a read: commits the open batch, then advances to the present. A standby
 * stays at the journal's time. */
void daemon_catch_up(Daemon *daemon);

/* For when the engine is not as the database has it. If that cannot be read, the process ends. */
void daemon_reload_engine(Daemon *daemon);
