#include "daemon/daemon.h"
#include "daemon/methods/handlers.h"
#include "daemon/standby/leader.h"
#include "daemon/standby/members.h"

static Group *call_group(const Call *call)
{
    if (call->daemon->group == NULL) {
        error_set(call->error, ERROR_FAILED_PRECONDITION,
                  "this is a single daemon; for a group, set etcd.endpoints and group.member, and "
                  "restart it");
    }
    return call->daemon->group;
}

bool handle_list_members(Call *call)
{
    const Group *group = call_group(call);
    if (group != NULL) {
        members_list(group, call->arena, call->response);
    }
    return group != NULL;
}

bool handle_create_group(Call *call)
{
    const Fairshare__V1__CreateGroupRequest *request = call->request;
    Group *group = call_group(call);
    if (group == NULL) {
        return false;
    }
    if (strcmp(request->member, group->settings.member) != 0) {
        return FAIL(call->error, ERROR_FAILED_PRECONDITION,
                    "this daemon is the member '%s', not '%s'; call the one whose database is to "
                    "be kept",
                    group->settings.member, request->member);
    }
    return leader_create_group(group, request->replace, call->error);
}

bool handle_hand_over(Call *call)
{
    const Fairshare__V1__HandOverRequest *request = call->request;
    Group *group = call_group(call);
    return group != NULL && group_check_leads(group, call->error) &&
           leader_choose_successor(group, request->member, call->error);
}
