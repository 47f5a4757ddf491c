/* The commands that manage a leader and its standbys. */
#include <poll.h>

#include "client/fsctl/framework/command.h"
#include "client/fsctl/output/display.h"

enum {
    POLL_INTERVAL_MS = 20,
    POLLS_MAX = 500,
};

typedef Fairshare__V1__ListMembersResponse Members;

static const char *display_state(Fairshare__V1__MemberState state)
{
    static const char *const words[] = {"unknown", "leader", "standby",
                                        "copying", "unfit",  "cut off"};
    return words[(size_t)state < COUNT_OF(words) ? state : 0];
}

static void fill_member(Table *table, const void *item)
{
    const Fairshare__V1__Member *member = item;
    table_add_cell(table, "MEMBER", COLUMN_WHOLE, member->name);
    table_add_cell(table, "STATE", COLUMN_WHOLE, display_state(member->state));
    table_add_count(table, "WRITES", 0, member->sequence);
    table_add_count(table, "LAG", 0, member->lag);
    table_add_cell(table, "VERSION", COLUMN_OPTIONAL, member->version);
    table_add_cell(table, "ADDRESS", COLUMN_IF_USED | COLUMN_OPTIONAL, member->address);
}

static void print_problems(const void *response)
{
    const Members *list = response;
    for (size_t i = 0; i < list->n_members; i++) {
        if (text_is_given(list->members[i]->problem)) {
            printf("\n%s: %s\n", list->members[i]->name, list->members[i]->problem);
        }
    }
}

static const Members *list_members(Session *session, Error *error)
{
    Fairshare__V1__ListMembersRequest request = FAIRSHARE__V1__LIST_MEMBERS_REQUEST__INIT;
    return session_call(session, &request, error);
}

/* Polls until the group has a leader, or the time is up. Returns the latest response, or NULL. */
static const Members *await_leader(Session *session, Error *error)
{
    const Members *list = list_members(session, error);
    for (int polls = 1; list != NULL && !text_is_given(list->leader) && polls < POLLS_MAX;
         polls++) {
        poll(NULL, 0, POLL_INTERVAL_MS);
        list = list_members(session, error);
    }
    return list;
}

/* Sends the request, and waits for the new leader. If no member is named, any member except the
 * former leader counts as success. */
static bool run_leader_change(Session *session, Arguments *arguments, Error *error)
{
    const char *wanted = arguments_text(arguments, "member");
    const char *former = "";
    if (wanted == NULL) {
        const Members *before = list_members(session, error);
        if (before == NULL) {
            return false;
        }
        former = arena_copy_text(session->arena, before->leader);
    }
    const Members *after =
        command_send(session, arguments, error) != NULL ? await_leader(session, error) : NULL;
    if (after == NULL) {
        return false;
    }
    bool has_leader = text_is_given(after->leader);
    bool is_wanted =
        wanted != NULL ? strcmp(after->leader, wanted) == 0 : strcmp(after->leader, former) != 0;
    if (!has_leader || !is_wanted) {
        return FAIL(error, ERROR_UNAVAILABLE, "%s did not take over, and %s leads; see its log",
                    wanted != NULL ? wanted : "the standby",
                    has_leader ? after->leader : "no member");
    }
    if (!session_print_json(session, after)) {
        printf("%s leads the group\n", after->leader);
    }
    return true;
}

const Command group_commands[] = {
    {
        .name = "group list",
        .summary = "List the members of the group, with their lag and their problems.",
        .details = "LAG is how many writes a member is behind the journal. A member that is down, "
                   "or cut off from etcd, is not listed by the others.",
        .examples = "fsctl group list\n",
        .request = REQUEST(list_members),
        .list = {"members", .fill_row = fill_member},
        .print = print_problems,
        .is_about_daemon = true,
    },
    {
        .name = "group create",
        .summary = "Make a new group of one member's database.",
        .details = "Call that member itself. It becomes the leader, and members with empty "
                   "databases copy its one.",
        .examples = "fsctl group create ctl1\n",
        .parameters = {PARAMETERS(
            {"MEMBER", VALUE_TEXT, "member", REQUIRED, "Its group.member."},
            {"--replace", VALUE_NONE, "replace", OPTIONAL,
             "End the group that etcd has. What only its journal holds is lost."})},
        .request = REQUEST(create_group),
        .run = run_leader_change,
        .is_about_daemon = true,
    },
    {
        .name = "group hand-over",
        .summary = "Pass the lead to a standby, as before maintenance.",
        .details = "Waits until the standby leads. Clients follow by themselves.",
        .examples = "fsctl group hand-over\n"
                    "fsctl group hand-over ctl2\n",
        .parameters = {PARAMETERS({"MEMBER", VALUE_TEXT, "member", OPTIONAL,
                                   "The standby; else the one that lags least."})},
        .request = REQUEST(hand_over),
        .run = run_leader_change,
        .is_about_daemon = true,
    },
    {0},
};
