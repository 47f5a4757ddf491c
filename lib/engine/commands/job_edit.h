/* The fields of a job that a submission or a change can set: checking, copying and comparing them.
 *
 * An edit is first applied to a draft, which is a copy of the job. Only if that succeeds does the
 * job take the draft's fields, so a refused edit changes nothing. */
#pragma once

#include "lib/engine/model/site.h"

/* The draft of a new job has just its cluster and priority. On failure the draft is left half
 * edited. */
bool job_edit_apply(const Site *site, Job *draft, const JobEdit *edit, Error *error);

/* Gives the job everything of `edited` that an edit can set. */
void job_edit_copy(Job *job, const Job *edited);

/* Whether the two jobs agree in everything that an edit can set. */
bool job_edit_is_same(const Job *a, const Job *b);
