/* Finds the changes with which a pending job would start now. Private to analysis/.
 *
 * It tries a smaller or shorter job, another number of nodes, other types of GPU, fewer
 * constraints, a higher priority, and other partitions and classes. Several amounts are reduced
 * together only if reducing one is not enough. Each change is tried with the planner (trial.h). */
#pragma once

#include "lib/engine/analysis/explanation.h"

/* explanation_free frees the result. */
AdviceList advice_find(Engine *engine, Planner *planner, Job *job);
