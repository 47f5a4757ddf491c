/* The parts of the daemon that methods can belong to, and how the table of methods is filled.
 *
 * Most handlers need only their Call. A row METHOD_OF(Part, ...) in table.h gives its handler one
 * of these parts too. These structs own nothing that they point to. */
#pragma once

#include "daemon/auth/sign_in.h"
#include "daemon/backup/backup.h"
#include "daemon/http/network.h"
#include "daemon/plans/listings.h"
#include "daemon/plans/plans.h"
#include "daemon/reads/readers.h"
#include "daemon/standby/group.h"
#include "daemon/timekeeping/clock_watch.h"

/* For the methods that run the planner to explain or to forecast. */
typedef struct {
    Tasks *tasks;
    Forecaster *forecaster;
} Analysis;

typedef struct {
    Authenticator *authenticator;
    const Network *network;
    const HostSettings *host;
} StatusPage;

typedef struct {
    Committer *committer;
    const ClockWatch *clock_watch;
    const Readers *readers;
    const Group *group; /* NULL for a single daemon */
    const Network *network;
    const MethodTable *methods;
    const Counters *counters;
    const Config *configured;  /* by the config file and --set */
    const Error *config_error; /* why the latest reload was rejected, if it was */
} Monitor;

typedef struct {
    Analysis analysis;
    StatusPage status_page;
    Monitor monitor;
    Authenticator *authenticator;
    Backup *backup;
    Clock *clock;
    ClockWatch *clock_watch;
    Counters *counters;
    Group *group; /* NULL for a single daemon */
    Listings *listings;
    Plans *plans;
    Readers *readers;
} MethodParts;

/* `parts` must stay valid as long as the table does. */
void methods_register(MethodTable *table, MethodParts *parts);
