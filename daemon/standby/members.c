#include "daemon/standby/members.h"

#include "daemon/daemon.h"
#include "daemon/site_settings.h"

/* Never MEMBER_LEADER: the others go by the leader's key, which cannot be out of date. */
static MemberState state_of(const Group *group)
{
    bool is_seen = group->watcher.view != NULL && lease_id(group->lease) != 0;
    return is_seen && group_has_quorum(group) ? group->state : MEMBER_CUT_OFF;
}

/* The gravest that there is. */
static Error problem_of(const Group *group, MemberState state)
{
    const Error *problems[] = {
        state == MEMBER_CUT_OFF ? &group->notice.reason : &group->problem,
        &group->sender.failure,
        &group->divergence,
        &group->watcher.upkeep.failure,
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
    const char *key = site_settings_find_difference(group->daemon);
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
    member->sequence = group->daemon->sequence;
    member->problem = arena_copy_text(arena, problem_of(group, member->state).message);
    Presence *presence = arena_message(arena, &fairshared__presence__descriptor);
    presence->member = member;
    presence->rules = arena_copy_text(arena, group->rules.text);
    presence->group_id = store_journal_mark(group->daemon->store)->group_id;
    presence->position = store_journal_mark(group->daemon->store)->position;
    return presence;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp((*(Member *const *)one)->name, (*(Member *const *)other)->name);
}

void members_list(const Group *group, Arena *arena, Fairshare__V1__ListMembersResponse *list)
{
    const View *view = group_has_quorum(group) ? group->watcher.view : NULL;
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
