/* The form that every report has. A handler copies what the report needs from the engine into an
 * input struct. The report then reads only that and the database, so it can run beside the loop. */
#pragma once

#include <fairshare/v1/service.pb-c.h>

#include "daemon/store/database.h"
#include "proto/codec/arena.h"

/* Runs on a thread, in one read transaction. Returns the response, allocated from the arena. */
typedef const ProtobufCMessage *ReportFunction(Database *database, const void *input, Arena *arena);
