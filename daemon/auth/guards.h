/* Who may make a call. Every method names its guard in the table of methods.
 *
 * A guard is not asked about an administrator, who may do everything, nor about a caller without a
 * name, who may call only what is `for_anybody`. It changes nothing. */
#pragma once

#include "daemon/rpc/methods.h"

Guard for_anybody;
Guard for_users; /* the handler shows them only what is in their sight */
Guard for_readers;
Guard for_administrators;

/* manager_guards.c */
Guard guard_report_events, guard_begin_sync, guard_end_sync, guard_get_plan, guard_watch_plan;
Guard guard_add_partition, guard_change_partition, guard_add_class, guard_change_class,
    guard_import_history;

/* coordinator_guards.c */
Guard guard_add_project, guard_change_project;
Guard guard_add_user, guard_change_user, guard_move_user, guard_remove_user;
Guard guard_get_statement, guard_list_entries;

Guard guard_run_jeopardy, guard_add_token, guard_revoke_token;

/* The dispatcher makes these three checks, in this order. */

/* Refuses a web user every method that does more than look. Any other caller passes. */
bool guard_check_web_user(const Call *call, const Method *method);

/* Refuses a caller who has no name or an expired token. A method for_anybody skips it. */
bool guard_check_name(const Call *call);

/* Asks the guard, unless the caller is an administrator. */
bool guard_check_role(Guard *guard, const Call *call);

/* Says that the caller may not do it, and who may. Returns false. */
bool guard_refuse(const Call *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether the caller is a resource manager at a site that lets those add what they meet. */
bool guard_may_auto_create(const Call *call);
