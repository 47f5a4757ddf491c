#include "daemon/standby/notice.h"

#include "daemon/daemon.h"
#include "daemon/os/log.h"

/* The view's, unless that is from this member's own term or too old. */
static const Member *other_leader(const Group *group)
{
    const View *view = group->watcher.view;
    bool is_known = view != NULL && view->leader != NULL && group_has_quorum(group) &&
                    strcmp(view->leader->member->name, group->settings.member) != 0;
    return is_known ? view->leader->member : NULL;
}

static bool is_leader_expected(const Group *group, const Error *lease_trouble)
{
    const View *view = group->watcher.view;
    if (!group_has_quorum(group) || (view != NULL && view->head == NULL)) {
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

static const char *describe_state(MemberState state)
{
    if (state == MEMBER_STANDBY) {
        return "is a standby";
    }
    return state == MEMBER_COPYING ? "needs a snapshot" : "cannot stand by";
}

/* Gives the cause, or NULL. That is kept apart, since it changes with each member of etcd. */
static const char *describe(const Group *group, const Error *lease_trouble, Error *sentence)
{
    const char *name = group->settings.member;
    const Member *leader = other_leader(group);
    if (group_leads(group)) {
        error_set(sentence, ERROR_NONE, "%s leads the group", name);
        return NULL;
    }
    if (!group_has_quorum(group)) {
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
    const char *role = lacks_lease ? "has no lease" : describe_state(group->state);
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

void notice_review(Group *group)
{
    Notice *notice = &group->notice;
    Error trouble = lease_trouble(group->lease);
    Error sentence;
    const char *cause = describe(group, &trouble, &sentence);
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
    bool is_foreign =
        head != NULL && head->group_id != store_journal_mark(group->daemon->store)->group_id;
    notice->message.sequence = is_foreign ? 0 : group->daemon->sequence;
    connections_set_not_leading(group->daemon->connections,
                                group_leads(group) ? NULL : &notice->message);
}
