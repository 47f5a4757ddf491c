/* The members of the group, as the API and the other members see them. */
#pragma once

#include "daemon/standby/group.h"

/* This member. */
Presence *members_describe_self(const Group *group, Arena *arena);

/* The members as it knows them, itself included. */
void members_list(const Group *group, Arena *arena, Fairshare__V1__ListMembersResponse *list);
