/* What all readers of accounting records share. sacct.h, swf.h and job_sheet.h hand each row to a
 * RunSink, as the API's PastRun. The sink is the spool of an import, or the trace of a replay.
 *
 * A sink also has to correct resized jobs. Slurm ends a row at each resize, and older versions give
 * the next row the job's first start, so that the rows overlap. Call resizes_note for each row, and
 * then resizes_apply to remove the overlap. */
#pragma once

#include <fairshare/v1/import.pb-c.h>
#include <inttypes.h>

#include "lib/common/error.h"
#include "lib/engine/model/entity.h"
#include "lib/engine/model/requirements.h"
#include "proto/codec/arena.h"

/* No log is from before 1980, so an earlier time counts from the log's own start. */
#define EPOCH_TIME_MIN (10 * SECONDS_PER_YEAR)

/* One row of a file. What the fields point to lasts only for the call to the sink. */
typedef struct {
    Fairshare__V1__PastRun *run; /* of a skipped row, only `line` is reliable */
    int64_t number;              /* the job's id as a number */
    const char *cluster;         /* NULL or empty if the file names none */
    const char *skip_reason;     /* or NULL */
    bool is_step;                /* skipped, because it is a job step */
    bool is_bad;                 /* skipped, because it cannot be read */
    bool is_resized;             /* the job went on with another size */
    bool is_shortened;           /* Elapsed was cut to the time from start to end */

    /* Only a table of jobs has these. */
    const Requirements *requirements; /* what the job asked for; or NULL */
    OptionalAmount priority;
    bool lacks_start; /* so it is taken to have started at its submission */
    bool is_undated;  /* its times count from the table's own beginning */
} RunLine;

/* Receives every row of a file. Reading stops if `take` fails. */
typedef struct {
    bool (*take)(void *context, const RunLine *line, Error *error);
    void *context;
} RunSink;

/* Counts the rows that were skipped because they cannot be read. Empty when zeroed. */
typedef struct {
    int64_t count;
    Error first; /* the first row's fault, with its line */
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

static inline const char *past_run_any_id(const Fairshare__V1__PastRun *run)
{
    return run->id[0] != '\0' ? run->id : run->raw_id;
}

/* The rows that ended in a resize, by job id. Empty when zeroed. */
typedef Registry Resizes;

void resizes_note(Resizes *resizes, const RunLine *line);

/* Moves the run's start to the last resize that was noted within the run. */
void resizes_apply(const Resizes *resizes, Fairshare__V1__PastRun *run);

void resizes_free(Resizes *resizes);

/* Adds that many seconds to each of the run's times. */
void past_run_shift(Fairshare__V1__PastRun *run, int64_t seconds);

/* Whether a time is a date without an offset from UTC. */
bool time_text_is_local(const char *text);

/* The messages for amounts of resources. They have their own copies of the names. */
Fairshare__V1__Resources *resources_message_new(Arena *arena, const Resources *size,
                                                const ResourceList *named);
Fairshare__V1__NamedAmount **named_amounts_new(Arena *arena, const ResourceList *named,
                                               size_t *count);

/* The reverse, for messages that are known to be valid. The caller frees the named resources. */
ResourceSet resources_message_read(const Fairshare__V1__Resources *message);
ResourceList named_amounts_read(Fairshare__V1__NamedAmount *const *messages, size_t count);

/* Moves the run's start forward to `time`, and shortens its run time to match, possibly to 0. */
void past_run_move_start(Fairshare__V1__PastRun *run, int64_t time);
