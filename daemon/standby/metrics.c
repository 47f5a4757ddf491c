#include "daemon/standby/metrics.h"

#include "daemon/standby/members.h"

static void expose_members(const Group *group, Exposition *out)
{
    Fairshare__V1__ListMembersResponse list = FAIRSHARE__V1__LIST_MEMBERS_RESPONSE__INIT;
    members_list(group, out->arena, &list);
    int64_t standbys = 0;
    const Member *self = list.members[0];
    for (size_t i = 0; i < list.n_members; i++) {
        standbys += list.members[i]->state == MEMBER_STANDBY;
        self = list.members[i]->name == list.answered_by ? list.members[i] : self;
    }
    expose_value(out, "fairshared_group_has_leader", "1 if this member knows of a leader.",
                 text_is_given(list.leader));
    expose_value(out, "fairshared_group_standbys", "Members that can take over.", standbys);
    expose_value(out, "fairshared_group_lag_writes", "How far this member is behind the journal.",
                 self->lag);
    expose_value(out, "fairshared_group_has_problem",
                 "1 if this member has a problem, which its status names.",
                 text_is_given(self->problem));
}

void group_expose(const Group *group, Exposition *out)
{
    expose_value(out, "fairshared_group_leads", "1 on the leader.", group_leads(group));
    expose_value(out, "fairshared_group_has_quorum", "1 if this member reaches a quorum of etcd.",
                 group_has_quorum(group));
    expose_members(group, out);
    expose_value(out, "fairshared_group_takeovers_total", "Times that this member took the lead.",
                 group->takeovers);
    expose_value(out, "fairshared_group_snapshots_total",
                 "Snapshots that this member has copied from a leader.", group->snapshots);
    expose_value(out, "fairshared_group_divergences_total",
                 "Batches that gave other results here than on the leader.", group->divergences);
    expose_histogram(out, "fairshared_group_append_duration_seconds",
                     "Time to put a batch of writes in the journal.", &group->appends);
}
