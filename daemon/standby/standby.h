/* A member that does not lead: it applies the journal, and takes over when nobody leads.
 *
 * It replaces its database by a snapshot only if that is empty, or an earlier state of the same
 * group. One that may hold writes of its own is left for an operator. */
#pragma once

#include "daemon/standby/group.h"

void standby_review(Group *group, const View *view);

/* Puts the contents of that database in the place of the member's own. */
bool standby_take_snapshot(Group *group, const char *path, Error *error);
