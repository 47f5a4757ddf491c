/* The daemon as a member of a group, in which one member leads and the others stand by.
 * docs/standby.md describes that for an administrator. A single daemon has no Group, and runs none
 * of this folder.
 *
 * group_start hooks the member into the commit path, and from then on it runs by itself:
 *
 *   group.c     reads etcd ten times a second, and acts on each view of it.
 *   leader.c    takes the lead, appends each batch to the journal, and steps down.
 *   standby.c   applies the journal, through the same handlers that the leader ran.
 *   snapshot.c  copies the leader's database to a member that the journal cannot bring up to date.
 *   members.c   tells clients, the log and the metrics how the group stands.
 *
 * Beneath them, journal.h has the keys and transactions in etcd, and lease.h the member's lease. */
#pragma once

#include "daemon/auth/sign_in.h"
#include "daemon/commit/commit.h"
#include "daemon/metrics/metrics.h"
#include "daemon/timekeeping/clock_watch.h"
#include "lib/config/config.h"

/* Everything here is borrowed. */
typedef struct {
    Committer *committer;
    Connections *connections;
    Authenticator *authenticator;
    ClockWatch *clock_watch;
    Supervisor *supervisor;
    const Config *configured; /* by the config file and --set; a reload changes it */
    bool has_manual_clock;
} GroupSetup;

/* Whether this host has the libraries and files that the settings call for. */
bool group_check_needs(const GroupSettings *settings, Error *error);

/* For a single daemon: fails if the database is that of a member of a group. */
bool group_check_no_member(Store *store, Error *error);

/* Returns NULL on failure. */
Group *group_start(GroupSetup setup, Error *error);

/* Waits for an append that is under way, and gives up the lease. `group` may be NULL. */
void group_stop(Group *group);

/* These three take a NULL group for a single daemon, which leads and is never behind. */

bool group_leads(const Group *group);

/* Fails, with the reason that a client is given, unless the member leads. */
bool group_check_leads(const Group *group, Error *error);

/* A member that is behind may have missed a revocation. So it refuses most calls whose right rests
 * on a token or a role. `is_for_users` says that the method is open to every user. */
bool group_check_caller(const Group *group, const Call *call, bool is_for_users);

/* --- Changing who leads. Call group_follow_up once the call's reply is held. --- */

/* Makes a new group of this member's database. `member` must be its own name. */
bool group_found(Group *group, const char *member, bool replaces, Error *error);

/* Chooses the standby that is to take over. `name` may be empty. */
bool group_choose_successor(Group *group, const char *name, Error *error);

/* Commits the open batch, and then applies a new group's settings or hands the lead over. */
void group_follow_up(Group *group);

/* Steps down, if the member leads. The commit path must be idle. */
void group_step_down(Group *group, const char *reason);

/* --- Reporting --- */

/* One sentence on who leads and, if this member does not, why not. */
const char *group_describe(const Group *group);

/* The members as this member knows them, itself included. */
void group_list_members(const Group *group, Arena *arena, Fairshare__V1__ListMembersResponse *list);

/* Appends the group's problems to the status's warnings. */
void group_add_warnings(const Group *group, const Fairshare__V1__ListMembersResponse *list,
                        Arena *arena, Fairshare__V1__GetStatusResponse *status);

void group_expose(const Group *group, Exposition *out);
