/* The leader's care of etcd: it trims the journal, and compacts the history of revisions.
 *
 * The journal keeps its latest group.journal_limit bytes, for members that are away. For one that
 * is there but lags or is copying, it keeps up to four times that. */
#pragma once

#include "daemon/standby/view.h"

/* Empty when zeroed. */
typedef struct {
    int64_t term;
    int64_t trimmed_position;
    int64_t compacted_revision; /* or at which that was last tried */
    Error failure;              /* of the latest try, if etcd refused it or may have other users */
} Upkeep;

/* Does what is due, and waits for etcd. The view must show this member as the leader. */
void upkeep_perform(Upkeep *upkeep, Etcd *etcd, const GroupSettings *settings, const View *view);
