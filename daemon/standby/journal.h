/* What a group keeps in etcd, and the transactions on it. All of them wait for etcd.
 *
 * These are the keys beneath etcd.prefix. records.proto has their values.
 *
 *   head              a Head: where the journal ends
 *   leader            the leader's Presence, under its lease
 *   members/NAME      each member's Presence, under its lease
 *   journal/POSITION  the journal's bytes from that position on; a batch begins a new key
 *   snapshot/request  a SnapshotRequest, under the lease of the member that is copying
 *   snapshot/piece    a SnapshotPiece, under the leader's lease
 *
 * The journal is a stream of bytes, so a large batch is several keys. Trimming it, measuring lag
 * and reading ahead are then arithmetic on positions. */
#pragma once

#include <event2/buffer.h>

#include "daemon/etcd/txn.h"
#include "daemon/standby/records.pb-c.h"
#include "lib/common/text.h"

/* --- Keys and values --- */

typedef Fairshared__Head Head;
typedef Fairshared__Presence Presence;
typedef Fairshare__V1__Member Member;
typedef Fairshare__V1__MemberState MemberState;

#define MEMBER_LEADER FAIRSHARE__V1__MEMBER_STATE__MEMBER_STATE_LEADER
#define MEMBER_STANDBY FAIRSHARE__V1__MEMBER_STATE__MEMBER_STATE_STANDBY
#define MEMBER_COPYING FAIRSHARE__V1__MEMBER_STATE__MEMBER_STATE_COPYING
#define MEMBER_UNFIT FAIRSHARE__V1__MEMBER_STATE__MEMBER_STATE_UNFIT
#define MEMBER_CUT_OFF FAIRSHARE__V1__MEMBER_STATE__MEMBER_STATE_CUT_OFF

#define KEY_HEAD "head"
#define KEY_LEADER "leader"
#define KEY_MEMBERS "members/"
#define KEY_MEMBERS_END "members0"
#define KEY_JOURNAL_END "journal0"
#define KEY_SNAPSHOT_REQUEST "snapshot/request"
#define KEY_SNAPSHOT_PIECE "snapshot/piece"

enum {
    PIECE_SIZE_MIN = 1024 /* pieces are halved down to this while etcd finds them too large */
};

/* Without etcd.prefix, which txn_begin takes. */
Sentence key_of_member(const GroupSettings *settings);

/* The value as a message in the arena, or NULL if the key is absent or holds something else. */
#define RECORD_IN(arena, name, key_value)                                                          \
    record_unpack(arena, &fairshared__##name##__descriptor, key_value)
void *record_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, KeyValue found);

/* A random number above 0. */
int64_t record_new_id(void);

/* Job events and databases compress well, which saves etcd much work. The results are allocated
 * from the arena. record_inflate gives no data if `deflated` is NULL or damaged. */
Fairshared__Deflated *record_deflate(Arena *arena, ProtobufCBinaryData bytes);
ProtobufCBinaryData record_inflate(Arena *arena, const Fairshared__Deflated *deflated);

/* --- The leader's transactions ---
 *
 * Each succeeds only if the head is as the member last saw it. All but journal_take_lead also need
 * the leader's key to be the one that this term created. These two conditions alone keep two
 * leaders from both acknowledging writes: no clock is trusted. After a failure the term is over. */

typedef struct {
    Etcd *etcd;
    const GroupSettings *settings;
    int64_t term; /* 0 while this member does not lead */
    int64_t lease_id;
    int64_t head_revision;
} Journal;

/* Set `lease_id` and `head_revision` first. A head at position 0 begins a new group. Fails with
 * ERROR_ALREADY_EXISTS if another member was quicker, and has then changed nothing. */
bool journal_take_lead(Journal *journal, const Head *head, const Presence *self, Error *error);

/* Appends bytes that end where `head` says. If an answer is lost it asks again, for as long as a
 * lease lasts. After a failure the bytes are in the journal either whole or not at all. */
bool journal_append(Journal *journal, ProtobufCBinaryData bytes, const Head *head, Error *error);

/* `head` names the successor. */
bool journal_hand_over(const Journal *journal, const Head *head, Error *error);

/* --- A view: the group as etcd had it at one revision --- */

/* What the journal has at a member's position. */
typedef enum {
    TAIL_NONE, /* it ends there, or was not asked for */
    TAIL_BATCHES,
    TAIL_TRIMMED,
    TAIL_OTHER, /* no batch begins there, so the member's past is not this journal's */
} JournalTail;

typedef struct {
    Arena arena;
    int64_t revision;
    const Head *head; /* NULL if there is no group */
    int64_t head_revision;
    const Presence *leader; /* or NULL */
    int64_t term;
    int64_t leader_lease;
    Presence **members; /* sorted by name */
    size_t member_count;
    const Fairshared__SnapshotRequest *snapshot_request; /* or NULL */

    JournalTail tail;
    struct evbuffer *batches; /* at least one whole frame, and maybe the start of another */
} View;

/* With a position, it also reads some of the journal from there. Returns NULL on failure. */
View *view_read(Etcd *etcd, const GroupSettings *settings, OptionalAmount position, Error *error);

/* `view` may be NULL. */
void view_free(View *view);

/* --- Trimming the journal, and compacting etcd's history of revisions ---
 *
 * The journal keeps its latest group.journal_limit bytes, for members that are away. For a member
 * that is present but lags or is copying, it keeps up to four times as much. */

/* Empty when zeroed. */
typedef struct {
    int64_t term;
    int64_t trimmed_position;
    int64_t compacted_revision; /* or the revision at which compacting was last tried */
    Error failure;              /* of the latest try, if etcd refused it or may have other users */
} Compactor;

/* Trims and compacts if that is due. The view must show this member as the leader. */
void compactor_run(Compactor *compactor, Etcd *etcd, const GroupSettings *settings,
                   const View *view);
