/* The audit log: one row for each administrative change, in the change's own transaction. */
#pragma once

#include <fairshare/v1/access.pb-c.h>

#include "daemon/identity/peer.h"
#include "daemon/store/database.h"
#include "proto/codec/arena.h"

typedef struct {
    int64_t sequence;
    int64_t time;
    const Peer *peer;
    const char *method;
    const ProtobufCMessage *request;
} AuditedChange;

void audit_save(Database *database, const AuditedChange *change);

typedef struct {
    const Fairshare__V1__ListAuditRequest *request;
    int64_t before_sequence; /* or 0 */
    size_t page_size;
} AuditFilter;

/* The next page's token is its `before_sequence`. */
Fairshare__V1__ListAuditResponse *audit_read(Database *database, const AuditFilter *filter,
                                             Arena *arena);
