/* Threads with read-only connections, for reads that may go through much of the history.
 *
 * A reader keeps the write-ahead log from being reset. So reads begin one at a time, on the loop,
 * which first resets a long log; and one that sees it grow by database.log_limit is ended. */
#pragma once

#include "daemon/reports/report.h"
#include "daemon/rpc/call.h"

typedef struct Readers Readers;

/* Runs on the loop as that transaction begins, and makes the input. */
typedef const void *ReportPreparation(const Engine *engine, int64_t sequence, Arena *arena);

Readers *readers_start(struct Daemon *daemon, Error *error);

/* Answers the call later, with the function's result. `input` is copied. It may point into the
 * call's arena, which the report takes over. */
void readers_answer(Readers *readers, Call *call, ReportFunction *function, const void *input,
                    size_t input_size);

/* The same for a read of everything. It has a thread of its own, so that reports go on beside it,
 * and sees the engine and the database as of the same write. */
void readers_answer_at_length(Readers *readers, Call *call, ReportPreparation *prepare,
                              ReportFunction *function);

/* Call after each commit. Takes NULL. */
void readers_review(Readers *readers);

bool readers_is_reading(const Readers *readers);

/* Drops the reports that are not done. Takes NULL. */
void readers_stop(Readers *readers);
