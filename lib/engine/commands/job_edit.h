/* Checks what a submission or a change asks for, and writes it into a draft of the job. */
#pragma once

#include "lib/engine/model/site.h"

/* `draft` is a copy of a job, or for a new one has just its cluster and priority. On failure it
 * is left half edited. */
bool job_edit_apply(const Site *site, Job *draft, const JobEdit *edit, Error *error);

/* Gives the job everything of `edited` that an edit can set. */
void job_edit_copy(Job *job, const Job *edited);

/* Whether the two agree in everything that an edit can set. */
bool job_edit_is_same(const Job *a, const Job *b);
