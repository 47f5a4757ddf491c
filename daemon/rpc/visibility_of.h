/* Which projects and jobs a caller may see.
 *
 * A caller's own are the projects that it is a member of, with their members; all that is beneath a
 * project that it coordinates; and the projects above these. A resource manager also sees every job
 * of its cluster. Readers see everything. */
#pragma once

#include "daemon/identity/visibility.h"
#include "daemon/rpc/call.h"

/* For balances and closings, which are not everybody's business. */
Visibility visibility_of_allocations(const Call *call);

/* For jobs, usage and values, which are hidden only under access.privacy. Reasons are
 * hidden without it too. */
Visibility visibility_of_activity(const Call *call);
