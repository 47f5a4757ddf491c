/* A stretch of ids that no ended job has. New ids mostly ascend, so one look at the history's index
 * answers for many submissions. */
#pragma once

#include "daemon/store/database.h"

/* Empty when zeroed. */
typedef struct {
    char *from;
    char *until; /* the first id past the stretch, or NULL if it has no end */
} IdGap;

/* Whether no ended job of any cluster has the id. Moves the gap there if need be. */
bool id_gap_includes(IdGap *gap, Database *database, const char *id);

/* Call whenever ended_jobs may have gained a row, also by a rollback. */
void id_gap_clear(IdGap *gap);
