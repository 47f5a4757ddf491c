/* The state of a member, which the files of this folder share. Others use group.h. */
#pragma once

#include "daemon/api/fields.h"
#include "daemon/backup/backup.h"
#include "daemon/os/worker.h"
#include "daemon/standby/group.h"
#include "daemon/standby/journal.h"
#include "daemon/standby/lease.h"
#include "proto/codec/digest.h"

/* Reads etcd on a thread, in rounds, and publishes this member's presence there. */
typedef struct {
    Worker *worker;
    Etcd *etcd; /* the thread's */
    struct event *timer;
    struct Round *round; /* in progress, or NULL */
    int64_t epoch;       /* rises when the role or the database changes; older rounds are ignored */

    View *view;      /* the latest, or NULL before the first */
    int64_t view_ms; /* when that view came, or when the watcher started */
    Error failure;   /* of the latest round, if it failed */
    Compactor compactor;

    Digest published; /* of the presence that etcd has */
    int64_t published_lease;
    int64_t published_ms;
} EtcdWatcher;

/* What the member tells its clients and its log about who leads. */
typedef struct {
    Fairshare__V1__NotLeading message; /* goes with each response while the member does not lead */
    Error reason;                      /* the message's text */
    char leader[NAME_LENGTH_MAX + 1];
    char leader_address[320];
    Error logged;
} Notice;

/* Gathers the commands of the open batch, and has a thread append them. The thread uses the group's
 * Journal, which the loop leaves alone until the commit has finished. */
typedef struct {
    WorkItem work;
    Group *group;
    Worker *worker;
    PackedMessage packed; /* the Batch so far */
    Peer origin;          /* of the latest command in the batch */

    Arena arena;
    ProtobufCBinaryData frame;
    Head head;
    int64_t began_us;
    bool is_appended;
    Error failure;
} Appender;

/* One side of a snapshot: the leader's, which sends, or a standby's, which fetches. */
typedef struct {
    struct Transfer *transfer; /* the try that is in progress, or NULL */
    int64_t retry_ms;
    Error failure; /* of the latest try */
} SnapshotSide;

struct Group {
    GroupSetup parts;
    Committer *committer;
    struct event_base *loop;
    Store *store;
    JournalMark *mark;      /* the store's: how much of the journal the database has */
    Config config;          /* as at start-up */
    GroupSettings settings; /* borrows from `config`; threads read it */
    ShortText rules;        /* the version; a member applies only batches of its own version */
    Lease *lease;
    EtcdWatcher watcher;
    Notice notice;
    Worker *snapshot_worker; /* sends or fetches: a member never does both */

    /* As the leader. */
    Journal journal;
    Appender appender;
    SnapshotSide sender;
    Backup *copy;                        /* of the database, for a snapshot */
    int64_t copy_request_id;             /* of the request that the copy is for, or 0 */
    bool is_new;                         /* the config file's settings are still to be applied */
    char successor[NAME_LENGTH_MAX + 1]; /* takes over once the open batch is committed */

    /* As a standby. */
    MemberState state;
    Error problem;               /* why it is unfit or copying */
    const char *snapshot_reason; /* why it needs a snapshot, or NULL */
    Error divergence;            /* the latest, kept as a warning */
    int64_t vacant_since_ms;     /* when it first saw no leader, or 0 */
    int64_t current_ms;          /* when it last had all the group's writes, or 0 */
    SnapshotSide fetcher;
    int64_t fetch_pause_ms; /* doubles with each failure: each try costs the leader a copy */

    int64_t takeovers;
    int64_t snapshots;
    int64_t divergences;
    Histogram appends;
};

/* The functions whose names end in _review act on a view. They need the commit path to be idle. */

/* leader.c */

/* Starts the thread that appends, and sets the commit path's Replication. */
bool leader_start(Group *group, Error *error);
void leader_stop(Group *group);

/* The database must have all of the view's journal, and the view must show no leader. */
void leader_campaign(Group *group, const View *view);

/* Steps down if the lease may have expired. */
void leader_check_lease(Group *group);
void leader_review(Group *group, const View *view);

/* standby.c */

void standby_review(Group *group, const View *view);

/* Replaces the contents of the member's database with those of the file at `path`. */
bool standby_take_snapshot(Group *group, const char *path, Error *error);

/* For the leader too: stores what is unstored, and adds the batch's rows to the mark's checksum. */
void standby_seal_rows(Group *group);

/* Commits a new journal mark, with the engine as it stands. The commit path must be idle. */
bool standby_store_mark(Group *group, JournalMark mark, Error *error);

/* snapshot.c */

/* Also removes a partial snapshot that a killed daemon may have left. */
bool snapshots_start(Group *group, Error *error);
void snapshots_stop(Group *group);
void snapshots_review(Group *group, const View *view);

/* members.c */

/* Whether the member has heard from a quorum of etcd within the time of a lease. */
bool members_have_quorum(const Group *group);
Presence *members_describe_self(const Group *group, Arena *arena);

/* Brings the notice up to date, and logs what has changed. */
void members_update_notice(Group *group);

/* Call when the member's role or database has changed. */
static inline void member_note_change(Group *group)
{
    group->watcher.epoch++;
    group->watcher.published_ms = 0;
}
