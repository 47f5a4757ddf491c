/* Authorization: who may make a call. Each method names its guard in methods/table.h.
 *
 * The dispatcher makes the three checks below, in their order. So a guard is never asked about an
 * administrator, who may do everything. Nor is it asked about a caller without a name, who may call
 * only what is `for_anybody`. A guard changes nothing. */
#pragma once

#include "daemon/rpc/call.h"

/* Refuses a web user every method that writes or exports. Any other caller passes. */
bool guard_check_web_user(const Call *call, const Method *method);

/* Refuses a caller who has no name or an expired token. A method for_anybody skips this check. */
bool guard_check_name(const Call *call);

/* Asks the guard, unless the caller is an administrator. */
bool guard_check_role(Guard *guard, const Call *call);

/* These guards look only at the caller's roles. With for_users, the handler must leave out what the
 * caller may not see (see rpc/lookups.h). */
Guard for_anybody, for_users, for_readers, for_administrators;

/* These guards also look at the request of the method that they are named after. */
Guard guard_run_jeopardy, guard_add_token, guard_revoke_token;
Guard guard_report_events, guard_begin_sync, guard_end_sync, guard_get_plan, guard_watch_plan;
Guard guard_add_partition, guard_change_partition, guard_add_class, guard_change_class;
Guard guard_import_history, guard_add_project, guard_change_project;
Guard guard_add_user, guard_change_user, guard_move_user, guard_remove_user;
Guard guard_get_statement, guard_list_entries;
