/* Declares the handler of each method, and what several handlers share. The .proto files say what
 * the methods do, and rpc/call.h says what a handler may do. */
#pragma once

#include "daemon/methods/parts.h"
#include "daemon/rpc/lookups.h"
#include "lib/engine/commands/events.h"

#define METHOD(name, kind, guard, handler) bool handler(Call *call);
#define METHOD_OF(Part, name, kind, guard, handler) bool handler(Call *call, Part *);
#include "daemon/methods/table.h"
#undef METHOD
#undef METHOD_OF

/* Every partition, and every booking that has not ended: for their lists and for the status. */
Fairshare__V1__Partition **partitions_to_messages(const Call *call, size_t *count);
Fairshare__V1__Booking **bookings_to_messages(const Call *call, size_t *count);

/* The roles that the caller has. */
Fairshare__V1__Grant **grants_to_messages(const Call *call, const Caller *caller, size_t *count);

/* Reads an event and finds its cluster. The caller frees the value and the duration of the event's
 * edit, even if this fails. */
bool call_read_event(const Call *call, const char *cluster, const Fairshare__V1__JobEvent *message,
                     JobEvent *event);

/* The serial of a live or ended job; or 0, with the call's error set. */
int64_t call_job_serial(const Call *call, const char *cluster_name, const char *id,
                        int64_t submit_time);

/* Whether the award of `holder` covers `project` or is beneath it. NULL stands for all projects. */
static inline bool award_concerns(const Account *holder, const ShareNode *project)
{
    return project == NULL || share_node_is_within(project, holder->node) ||
           share_node_is_within(holder->node, project);
}
