/* Checks the database against itself and against the engine, for `fsctl verify`. It writes nothing.
 *
 * Call verify_prepare on the event loop, and then verify_database on any thread. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

/* Copies the figures of the engine that are to be compared. The engine must have no uncommitted
 * changes, and the read transaction for verify_database must begin before the next commit. */
const void *verify_prepare(const Engine *engine, int64_t sequence, Arena *arena);

/* Gives a VerifyDatabaseResponse, in the arena that verify_prepare was given. A row that cannot be
 * read is reported as a difference. */
const ProtobufCMessage *verify_database(Database *database, const void *prepared, Arena *arena);
