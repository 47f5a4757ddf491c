/* A member's time as the leader: from taking the lead until it steps down.
 *
 * At each change of role it hangs up on every client. So no connection has a later write accepted
 * after an earlier one was turned away, and watches go and find the new leader. */
#pragma once

#include "daemon/standby/group.h"

/* The database must have all of the view's journal, and the view no leader. */
void leader_campaign(Group *group, const View *view);

/* Makes a new group of this member's database. */
bool leader_create_group(Group *group, bool replaces, Error *error);

/* Chooses the standby to hand over to. `name` may be empty. */
bool leader_choose_successor(Group *group, const char *name, Error *error);

/* Call after the command of either of those two. It commits, and does what had to wait for that. */
void leader_follow_up(Group *group);

/* Puts the open batch in the journal, before it is committed. On failure it may be there or not,
 * and the caller must roll back and step down. */
bool leader_append(Group *group, Error *error);

/* These two need no batch to be open, and do nothing unless the member leads. They take NULL. The
 * second steps down if the lease may have lapsed. */
void leader_step_down(Group *group, const char *reason);
void leader_check_lease(Group *group);

void leader_review(Group *group, const View *view);
