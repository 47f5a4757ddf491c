/* Slow reads of the database. They run on two threads, each with a read-only connection: one for
 * reports, and one for a read of the whole database. Guests take turns, after the other callers.
 *
 * An open read keeps SQLite from resetting the write-ahead log. So reads begin one at a time, on
 * the loop, which first resets a long log. A read is ended if the log grows by database.log_limit
 * while it runs. The daemon cannot end the read of an outside program, and only warns of it. */
#pragma once

#include "daemon/commit/commit.h"
#include "daemon/reports/report.h"
#include "lib/config/host_settings.h"

typedef struct Readers Readers;

/* `host` is borrowed, and may change. Returns NULL on failure. */
Readers *readers_start(Committer *committer, struct event_base *loop, const HostSettings *host,
                       Error *error);

/* Drops the reports that are not done. `readers` may be NULL. */
void readers_stop(Readers *readers);

/* Answers the call later, with the function's result. `input` is copied. It may point into the
 * call's arena, which the report takes over. */
void readers_answer(Readers *readers, Call *call, ReportFunction *function, const void *input,
                    size_t input_size);

/* Makes the input of a read of the whole database. It runs on the loop, as the read begins. */
typedef const void *ReportPreparation(const Engine *engine, int64_t sequence, Arena *arena);

/* Answers the call later, on the second thread, so that reports go on meanwhile. `prepare` sees the
 * engine and `function` sees the database as of the same write. */
void readers_answer_at_length(Readers *readers, Call *call, ReportPreparation *prepare,
                              ReportFunction *function);

/* Call each second, while the commit path is idle. It updates readers_log_warning, whose code is
 * ERROR_NONE unless an outside program's read has made the log too long. */
void readers_check_log(Readers *readers);
const Error *readers_log_warning(const Readers *readers);
