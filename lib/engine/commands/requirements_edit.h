/* The part of a job's edit that concerns its requirements: named resources, features, lists of
 * nodes and `exclusive`. job_edit.h says what a draft is. */
#pragma once

#include "lib/engine/model/site.h"

/* Checks the form of the edit, and gives the draft the site's copy of the result. Call it after the
 * draft has its new size, with which the types of its GPUs are made to agree. */
bool requirements_edit_apply(const Site *site, Job *draft, const JobEdit *edit, Error *error);

/* Refuses a resource or a node that the cluster does not have, and in a pool whatever chooses among
 * nodes. What the job asked for `before` in the same partition is not checked again. For a new job,
 * `before` is NULL. */
bool requirements_edit_check_known(const Site *site, const Job *draft, const Job *before,
                                   Error *error);
