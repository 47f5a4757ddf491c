/* A command: one write, given its sequence number and time and applied within the open batch.
 * Every change to the engine and the database comes through here. */
#pragma once

#include "daemon/rpc/methods.h"

/* What makes a client's write safe to repeat. */
typedef struct {
    const char *key; /* or empty */
    int64_t request_checksum;
    ProtobufCBinaryData response; /* set on success: the packed response, new or as first given */
} Retry;

/* Asks the method's guard and runs its handler, unless the key has been seen. The result stands
 * only once the batch is committed. `retry` is NULL for a command that the daemon issues itself. */
bool command_apply(Call *call, const Method *method, Retry *retry);

/* For a handler with many items: writes what it has changed so far. */
void command_save_changes(const Call *call);
