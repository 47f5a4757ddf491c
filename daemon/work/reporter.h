/* A thread with a read-only connection, for reports that may read much of the history. */
#pragma once

#include "daemon/rpc/call.h"
#include "daemon/store/database.h"

typedef struct Reporter Reporter;

/* Runs on the thread, in one read transaction. Returns the response, allocated from the arena. */
typedef const ProtobufCMessage *ReportFunction(Database *database, const void *input, Arena *arena);

Reporter *reporter_start(struct event_base *loop, const char *database_path, Error *error);

/* Answers the call later, with the function's result. `input` is copied. It may point into the
 * call's arena, which the report takes over. */
void reporter_answer(Reporter *reporter, Call *call, ReportFunction *function, const void *input,
                     size_t input_size);

/* Drops the reports that are not done. Takes NULL. */
void reporter_stop(Reporter *reporter);
