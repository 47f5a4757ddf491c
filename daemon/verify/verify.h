/* Checks the database against itself and against the engine. It writes nothing. */
#pragma once

#include "daemon/store/database.h"
#include "lib/engine/commands/engine.h"
#include "proto/codec/arena.h"

/* Copies from the engine what is to be compared. Call it when the engine has nothing uncommitted,
 * and the transaction that verify_database will read in begins. */
const void *verify_prepare(const Engine *engine, int64_t sequence, Arena *arena);

/* Gives a VerifyDatabaseResponse. Any thread may do this. What cannot be read is a difference too.
 */
const ProtobufCMessage *verify_database(Database *database, const void *prepared, Arena *arena);
