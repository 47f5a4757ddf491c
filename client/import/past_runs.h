/* What a reader of accounting records hands its runs to. */
#pragma once

#include <fairshare/v1/import.pb-c.h>
#include <inttypes.h>

#include "lib/common/error.h"
#include "lib/engine/model/entity.h"

/* What it points to lasts for the call. */
typedef struct {
    Fairshare__V1__PastRun *run; /* only its line is sure if it is skipped */
    int64_t number;              /* the job's, where a number is needed */
    const char *cluster;         /* NULL or empty if the file names none */
    const char *skip_reason;     /* or NULL */
    bool is_step;                /* skipped, and no job at all */
    bool is_bad;                 /* skipped, because it cannot be read */
    bool is_resized;             /* the job went on with another size */
    bool is_shortened;           /* its Elapsed was longer than from its start to its end */
} RunLine;

typedef struct {
    bool (*take)(void *context, const RunLine *line, Error *error);
    void *context;
} RunSink;

/* Rows that were skipped for a fault. Empty when zeroed. */
typedef struct {
    int64_t count;
    Error first; /* with its line */
} BadRows;

static inline void bad_rows_add(BadRows *rows, int64_t line, const char *reason)
{
    if (rows->count++ == 0) {
        error_set(&rows->first, ERROR_INVALID_ARGUMENT, "line %" PRId64 ": %s", line, reason);
    }
}

static inline bool run_sink_take_bad(RunSink sink, int64_t line, const Error *fault, Error *error)
{
    Fairshare__V1__PastRun run = FAIRSHARE__V1__PAST_RUN__INIT;
    run.line = line;
    RunLine bad = {.run = &run, .skip_reason = fault->message, .is_bad = true};
    return sink.take(sink.context, &bad, error);
}

/* The id that the run has, of the two. */
static inline const char *past_run_any_id(const Fairshare__V1__PastRun *run)
{
    return run->id[0] != '\0' ? run->id : run->raw_id;
}

/* The rows that ended in a resize, by job id. Empty when zeroed. */
typedef Registry Resizes;

void resizes_note(Resizes *resizes, const RunLine *line);

/* Begins the run at the last resize that was noted within it. */
void resizes_apply(const Resizes *resizes, Fairshare__V1__PastRun *run);

void resizes_free(Resizes *resizes);

/* Leaves out what the run has before `time`. That may be all of its run time. */
void resize_begin_run(Fairshare__V1__PastRun *run, int64_t time);
