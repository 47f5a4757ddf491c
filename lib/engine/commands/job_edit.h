/* Checks what a submission or a change asks for, and writes it into a draft of the job. */
#pragma once

#include "lib/engine/model/job.h"

/* Names that are NULL or empty, and amounts not given, stay as they are or take their default. */
typedef struct {
    const char *partition;
    const char *job_class;
    OptionalAmount size[RESOURCE_COUNT];
    OptionalAmount time_limit; /* 0 for none */
    OptionalAmount priority;
    OptionalAmount not_before; /* 0 for none */

    bool sets_value;
    ValueCurve *value; /* borrowed; NULL for none */
    bool sets_duration;
    Distribution *duration; /* likewise */
    OptionalAmount work_done;
    bool sets_billing_rate;      /* another size alone leaves the job without one */
    OptionalAmount billing_rate; /* in millionths; not given for none */
} JobEdit;

/* Sets the edit's value and duration from each text that is given. Even if that fails, the caller
 * frees both. */
bool job_edit_parse(JobEdit *edit, const char *value, const char *duration, Error *error);

/* Sets the edit's billing rate, if the text is given. It may be "none". */
bool job_edit_parse_billing_rate(JobEdit *edit, const char *text, Error *error);

/* `draft` is a copy of a job, or for a new one has just its cluster and priority. On failure it
 * is left half edited. */
bool job_edit_apply(const struct Engine *engine, Job *draft, const JobEdit *edit, Error *error);

/* Whether the two agree in everything that an edit can set. */
bool job_edit_is_same(const Job *a, const Job *b);
