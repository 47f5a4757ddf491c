/* A command: one write, given its sequence number and time and applied within the open batch.
 * Every change to the engine and the database comes through here. */
#pragma once

#include "daemon/rpc/methods.h"

/* A write as it was sent. */
typedef struct {
    const char *key; /* makes it safe to repeat; or empty */
    ProtobufCBinaryData body;
    ProtobufCBinaryData response; /* set on success: the packed response, new or as first given */
} Write;

/* Asks the method's guard, unless the daemon issues the command itself, and runs its handler,
 * unless the key has been seen. The result stands only once the batch is committed. */
bool command_apply(Call *call, const Method *method, Write *write);

/* The same for a command of the daemon's own. */
bool command_issue(struct Daemon *daemon, const Method *method, const ProtobufCMessage *request,
                   Error *error);

/* The part of a command which a standby repeats. It depends on nothing but its arguments, the
 * engine and the database. A transaction must be open. */
bool command_execute(Call *call, const Method *method, Write *write, int64_t time);

/* For a handler with many items: writes what it has changed so far. */
void command_save_changes(const Call *call);
