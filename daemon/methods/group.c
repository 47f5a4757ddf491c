/* The methods of a group. They refuse a single daemon, whose group is NULL. */
#include "daemon/methods/handlers.h"

static bool check_is_member(const Call *call, const Group *group)
{
    return group != NULL ||
           FAIL(call->error, ERROR_FAILED_PRECONDITION,
                "this is a single daemon; for a group, set etcd.endpoints and group.member, and "
                "restart it");
}

bool handle_list_members(Call *call, Group *group)
{
    if (!check_is_member(call, group)) {
        return false;
    }
    group_list_members(group, call->arena, call->response);
    return true;
}

bool handle_create_group(Call *call, Group *group)
{
    const Fairshare__V1__CreateGroupRequest *request = call->request;
    return check_is_member(call, group) &&
           group_found(group, request->member, request->replace, call->error);
}

bool handle_hand_over(Call *call, Group *group)
{
    const Fairshare__V1__HandOverRequest *request = call->request;
    return check_is_member(call, group) && group_check_leads(group, call->error) &&
           group_choose_successor(group, request->member, call->error);
}
