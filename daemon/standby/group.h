/* A daemon as a member of a group. docs/standby.md says how that works as a whole.
 *
 * The lookout reads etcd ten times a second. With each view a leader (leader.h) or a standby
 * (standby.h) does what is due, and the notice for clients (notice.h) is brought up to date. */
#pragma once

#include "daemon/standby/etcd_watcher.h"
#include "daemon/standby/journal.h"
#include "daemon/standby/lease.h"
#include "daemon/standby/notice.h"
#include "daemon/standby/recorder.h"
#include "daemon/standby/snapshot_fetcher.h"
#include "daemon/standby/snapshot_sender.h"
#include "daemon/store/journal_mark.h"
#include "lib/config/config.h"

typedef struct Group {
    struct Daemon *daemon;
    Config config;          /* as at start-up */
    GroupSettings settings; /* borrows from those; threads read it */
    ShortText rules;        /* members apply only batches that were made by the same */
    Lease *lease;
    EtcdWatcher watcher;
    Notice notice;

    /* As the leader. */
    Journal journal;
    Recorder recorder;
    SnapshotSender sender;
    bool is_new;                         /* the config file's settings are yet to be applied */
    char successor[NAME_LENGTH_MAX + 1]; /* to hand over to once the batch is committed */

    /* As a standby. */
    MemberState state;
    Error problem;               /* why it is unfit or copying */
    const char *snapshot_reason; /* why it needs one, or NULL */
    Error divergence;            /* the latest, kept as a warning */
    int64_t vacant_since_ms;     /* when it first saw no leader, or 0 */
    int64_t current_ms;          /* when it last had all the group's writes, or 0 */
    SnapshotFetcher fetcher;

    int64_t takeovers;
    int64_t snapshots;
    int64_t divergences;
    Histogram appends;
} Group;

/* Whether this host has what the settings of a member call for. A single daemon's call for nothing.
 */
bool group_check_needs(const GroupSettings *settings, Error *error);

/* Sets daemon->group, if the settings make it a member. Fails if they do not, but the database is
 * a group's. Call once the engine is loaded. */
bool group_start(struct Daemon *daemon, Error *error);

/* Takes NULL. */
void group_stop(Group *group);

/* Whether it takes changes, which a daemon whose group is NULL does. */
static inline bool group_leads(const Group *group)
{
    return group == NULL || group->journal.term != 0;
}

/* Fails, with what a client is told, unless it leads. Takes NULL. */
bool group_check_leads(const Group *group, Error *error);

/* Whether it has heard from a quorum of etcd within the time of a lease. */
bool group_has_quorum(const Group *group);

/* Whether it has had all the group's writes within the time of a lease. Takes NULL. */
bool group_is_current(const Group *group);

/* Stores the mark, with the engine as it stands. No batch may be open. */
bool group_store_mark(Group *group, JournalMark mark, Error *error);

/* Acts on the lookout's latest view. */
void group_review(Group *group);
