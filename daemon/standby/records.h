/* The keys of a group in etcd, beneath etcd.prefix. records.proto has their values.
 *
 *   head              a Head
 *   leader            the leader's Presence, under its lease
 *   members/NAME      each member's Presence, under its lease
 *   journal/POSITION  the journal's bytes from there on; a batch begins a new key
 *   snapshot/request  a SnapshotRequest, under the lease of the member that is copying
 *   snapshot/piece    a SnapshotPiece, under the leader's lease */
#pragma once

#include "daemon/etcd/txn.h"
#include "daemon/standby/records.pb-c.h"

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

typedef struct {
    char text[400];
} Key;

Key key_named(const GroupSettings *settings, const char *name);
Key key_of_member(const GroupSettings *settings);
Key key_of_journal(const GroupSettings *settings, int64_t position);

/* The value as a message in the arena, or NULL if the key is absent or holds something else. */
#define RECORD_IN(arena, name, key_value)                                                          \
    record_unpack(arena, &fairshared__##name##__descriptor, key_value)
void *record_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, KeyValue found);

/* Above 0, and random. */
int64_t record_new_id(void);

/* Job events and databases shrink well, and etcd's work with them. The results live in
 * the arena. Inflating takes NULL, and gives no data for what is damaged. */
Fairshared__Deflated *record_deflate(Arena *arena, ProtobufCBinaryData bytes);
ProtobufCBinaryData record_inflate(Arena *arena, const Fairshared__Deflated *deflated);
