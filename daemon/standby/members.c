/* How the group stands, as told to the other members, to clients, to the log and to the metrics. */
#include "daemon/standby/member.h"

#include "daemon/commit/site_settings.h"
#include "daemon/os/log.h"

/* --- The list of members --- */

bool members_have_quorum(const Group *group)
{
    const EtcdWatcher *watcher = &group->watcher;
    return watcher->failure.code == ERROR_NONE ||
           (watcher->failure.code == ERROR_UNAVAILABLE &&
            clock_monotonic_ms() - watcher->view_ms < group->settings.lease_time * 1000);
}

/* Never MEMBER_LEADER: the others go by the leader's key, which cannot be out of date. */
static MemberState state_of(const Group *group)
{
    bool is_seen = group->watcher.view != NULL && lease_id(group->lease) != 0;
    return is_seen && members_have_quorum(group) ? group->state : MEMBER_CUT_OFF;
}

/* The gravest of the member's problems. */
static Error problem_of(const Group *group, MemberState state)
{
    const Error *problems[] = {
        state == MEMBER_CUT_OFF ? &group->notice.reason : &group->problem,
        &group->sender.failure,
        &group->divergence,
        &group->watcher.compactor.failure,
    };
    if (state == MEMBER_COPYING && group->fetcher.failure.code != ERROR_NONE) {
        return group->fetcher.failure;
    }
    for (size_t i = 0; i < COUNT_OF(problems); i++) {
        if (problems[i]->code != ERROR_NONE) {
            return *problems[i];
        }
    }
    Error problem = {0};
    const char *key = site_settings_find_difference(commit_engine(group->committer),
                                                    &group->parts.configured->site);
    if (key != NULL) {
        error_set(&problem, ERROR_FAILED_PRECONDITION,
                  "its config file differs from the group in %s, and the group's value holds; "
                  "make the files alike, and reload each member",
                  key);
    }
    return problem;
}

Presence *members_describe_self(const Group *group, Arena *arena)
{
    const GroupSettings *settings = &group->settings;
    Member *member = ARENA_MESSAGE(arena, member);
    member->name = arena_copy_text(arena, settings->member);
    member->address = arena_copy_text(arena, settings->address != NULL ? settings->address : "");
    member->state = state_of(group);
    member->version = arena_copy_text(arena, FAIRSHARED_VERSION);
    member->sequence = commit_sequence(group->committer);
    member->problem = arena_copy_text(arena, problem_of(group, member->state).message);
    Presence *presence = arena_message(arena, &fairshared__presence__descriptor);
    presence->member = member;
    presence->rules = arena_copy_text(arena, group->rules.text);
    presence->group_id = group->mark->group_id;
    presence->position = group->mark->position;
    return presence;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp((*(Member *const *)one)->name, (*(Member *const *)other)->name);
}

void group_list_members(const Group *group, Arena *arena, Fairshare__V1__ListMembersResponse *list)
{
    const View *view = members_have_quorum(group) ? group->watcher.view : NULL;
    size_t count = view != NULL ? view->member_count : 0;
    Member *self = members_describe_self(group, arena)->member;
    list->answered_by = self->name;
    list->leader = group_leads(group) ? self->name : (char *)group->notice.leader;
    list->members = arena_new(arena, count + 1, sizeof(*list->members));
    list->members[list->n_members++] = self;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(view->members[i]->member->name, self->name) != 0) {
            Member *member = ARENA_MESSAGE(arena, member);
            *member = *view->members[i]->member;
            list->members[list->n_members++] = member;
        }
    }
    int64_t latest = view != NULL && view->head != NULL ? view->head->sequence : 0;
    latest = group_leads(group) ? self->sequence : latest;
    for (size_t i = 0; i < list->n_members; i++) {
        Member *member = list->members[i];
        if (strcmp(member->name, list->leader) == 0) {
            member->state = MEMBER_LEADER;
            member->sequence = amount_max(member->sequence, latest);
        }
        member->lag = amount_max(latest - member->sequence, 0);
    }
    qsort(list->members, list->n_members, sizeof(*list->members), compare_names);
}

void group_add_warnings(const Group *group, const Fairshare__V1__ListMembersResponse *list,
                        Arena *arena, Fairshare__V1__GetStatusResponse *status)
{
    Error warning;
    if (!group_leads(group)) {
        error_set(&warning, ERROR_NONE, "changes are refused here, and answers may be stale: %s",
                  group->notice.reason.message);
        MESSAGE_APPEND_TEXT(arena, status, warnings, warning.message);
    }
    size_t standbys = 0;
    for (size_t i = 0; i < list->n_members; i++) {
        const Member *member = list->members[i];
        standbys += member->state == MEMBER_STANDBY;
        bool is_said_above = member->name == list->answered_by && member->state != MEMBER_LEADER &&
                             member->state != MEMBER_STANDBY;
        if (text_is_given(member->problem) && !is_said_above) {
            error_set(&warning, ERROR_NONE, "member %s: %s", member->name, member->problem);
            MESSAGE_APPEND_TEXT(arena, status, warnings, warning.message);
        }
    }
    if (group_leads(group) && standbys == 0) {
        MESSAGE_APPEND_TEXT(arena, status, warnings, "no standby is ready to take over");
    }
}

/* --- The notice of who leads --- */

/* The leader in the latest view, unless that is this member or the view is too old. */
static const Member *other_leader(const Group *group)
{
    const View *view = group->watcher.view;
    bool is_known = view != NULL && view->leader != NULL && members_have_quorum(group) &&
                    strcmp(view->leader->member->name, group->settings.member) != 0;
    return is_known ? view->leader->member : NULL;
}

static bool is_leader_expected(const Group *group, const Error *lease_trouble)
{
    const View *view = group->watcher.view;
    if (!members_have_quorum(group) || (view != NULL && view->head == NULL)) {
        return false;
    }
    bool may_get_lease = lease_trouble->code == ERROR_NONE ||
                         lease_trouble->code == ERROR_ALREADY_EXISTS ||
                         lease_trouble->code == ERROR_UNAVAILABLE;
    bool is_expected =
        view == NULL || view->leader != NULL || (group->state == MEMBER_STANDBY && may_get_lease);
    for (size_t i = 0; !is_expected && i < view->member_count; i++) {
        const Member *member = view->members[i]->member;
        is_expected =
            member->state == MEMBER_STANDBY && strcmp(member->name, group->settings.member) != 0;
    }
    return is_expected;
}

/* Sets the sentence, and returns its cause or NULL. The cause is kept apart because it changes with
 * each member of etcd that is tried, and such a change is not worth a line in the log. */
static const char *describe_group(const Group *group, const Error *lease_trouble, Error *sentence)
{
    const char *name = group->settings.member;
    const Member *leader = other_leader(group);
    if (group_leads(group)) {
        error_set(sentence, ERROR_NONE, "%s leads the group", name);
        return NULL;
    }
    if (!members_have_quorum(group)) {
        bool is_refused = group->watcher.failure.code != ERROR_UNAVAILABLE;
        error_set(sentence, ERROR_UNAVAILABLE, "%s %s", name,
                  is_refused ? "cannot use etcd" : "cannot reach a quorum of etcd");
        return group->watcher.failure.message;
    }
    bool lacks_lease = lease_id(group->lease) == 0 && lease_trouble->code != ERROR_NONE;
    if (group->watcher.view == NULL) {
        error_set(sentence, ERROR_UNAVAILABLE, "%s has not heard from etcd yet", name);
        return NULL;
    }
    static const char *const roles[] = {[MEMBER_STANDBY] = "is a standby",
                                        [MEMBER_COPYING] = "needs a snapshot",
                                        [MEMBER_UNFIT] = "cannot stand by"};
    const char *role = lacks_lease ? "has no lease" : roles[group->state];
    if (leader != NULL) {
        error_set(sentence, ERROR_UNAVAILABLE, "%s leads%s%s, and %s %s", leader->name,
                  text_is_given(leader->address) ? " at " : "", leader->address, name, role);
    } else {
        error_set(sentence, ERROR_UNAVAILABLE, "no member leads, and %s %s", name, role);
    }
    if (lacks_lease) {
        return lease_trouble->message;
    }
    return group->state != MEMBER_STANDBY ? group->problem.message : NULL;
}

void members_update_notice(Group *group)
{
    Notice *notice = &group->notice;
    Error trouble = lease_trouble(group->lease);
    Error sentence;
    const char *cause = describe_group(group, &trouble, &sentence);
    error_set(&notice->reason, ERROR_UNAVAILABLE, "%s%s%s", sentence.message,
              cause != NULL ? ": " : "", cause != NULL ? cause : "");
    if (strcmp(sentence.message, notice->logged.message) != 0) {
        notice->logged = sentence;
        log_message(cause != NULL ? LOG_WARNING : LOG_INFO, "%s", notice->reason.message);
    }
    const Member *leader = other_leader(group);
    snprintf(notice->leader, sizeof(notice->leader), "%s", leader ? leader->name : "");
    snprintf(notice->leader_address, sizeof(notice->leader_address), "%s",
             leader ? leader->address : "");
    notice->message = (Fairshare__V1__NotLeading)FAIRSHARE__V1__NOT_LEADING__INIT;
    notice->message.reason = notice->reason.message;
    notice->message.leader = notice->leader;
    notice->message.leader_address = notice->leader_address;
    notice->message.leader_expected = is_leader_expected(group, &trouble);
    const Head *head = group->watcher.view != NULL ? group->watcher.view->head : NULL;
    bool is_foreign = head != NULL && head->group_id != group->mark->group_id;
    notice->message.sequence = is_foreign ? 0 : commit_sequence(group->committer);
    connections_set_not_leading(group->parts.connections,
                                group_leads(group) ? NULL : &notice->message);
}

const char *group_describe(const Group *group)
{
    return group->notice.reason.message;
}

/* --- Metrics --- */

static void expose_members(const Group *group, Exposition *out)
{
    Fairshare__V1__ListMembersResponse list = FAIRSHARE__V1__LIST_MEMBERS_RESPONSE__INIT;
    group_list_members(group, out->arena, &list);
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
                 members_have_quorum(group));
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
