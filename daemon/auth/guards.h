/* Authorization: who may make a call. Each method names its guard in methods/table.h.
 *
 * The dispatcher makes the two checks below, and then asks the guard. It does not ask about an
 * administrator, who may do everything. Nor does it ask about a caller without a name, who may call
 * only what is `for_anybody`. A guard changes nothing. */
#pragma once

#include "daemon/rpc/call.h"

/* Refuses a web user every method that writes or exports. Any other caller passes. */
bool guard_check_web_user(const Call *call, const Method *method);

/* Refuses a caller who has no name or an expired token. A method for_anybody skips this check. */
bool guard_check_name(const Call *call);

/* These guards look only at the caller's roles. With for_users, the handler must leave out what the
 * caller may not see (see rpc/lookups.h). */
Guard for_anybody, for_users, for_readers, for_administrators;

/* These guards also look at the request of the methods that they are named after. */
Guard guard_run_jeopardy, guard_add_token, guard_revoke_token;
Guard guard_report_events, guard_plan, guard_read_ledger;
Guard guard_add_partition, guard_change_partition, guard_add_class, guard_change_class;
Guard guard_add_nodes, guard_change_nodes, guard_set_nodes, guard_change_cluster;
Guard guard_import_history, guard_add_project, guard_change_project;
Guard guard_add_user, guard_change_user, guard_move_user, guard_remove_user;

/* For the resource manager of the cluster in the request's field `cluster`. */
Guard guard_own_cluster;

/* How many bytes each guest has made the daemon store in this hour. A write costs the size of its
 * request, which may go in the audit log, and of its reply, which is kept for a retry. It is empty
 * when zeroed. */
typedef struct {
    int64_t hour;
    Registry guests; /* free it with registry_free */
} Quotas;

/* Call the first before a guest's write, and the second after it. */
bool quota_check(Quotas *quotas, const char *name, int64_t time, Error *error);
void quota_spend(Quotas *quotas, const char *name, size_t bytes);
