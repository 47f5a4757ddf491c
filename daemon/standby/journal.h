/* The transactions by which a member becomes the leader, adds to the journal and steps down. They
 * wait for etcd.
 *
 * Each succeeds only if the head is as the member last saw it, and all but the first only while
 * the leader's key is the one that this term created. That alone keeps two leaders from both
 * acknowledging; no clock is trusted for it. After a failure the term is over. */
#pragma once

#include "daemon/standby/records.h"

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
