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

static void print_members(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"MEMBER", COLUMN_WHOLE},     {"STATE", COLUMN_WHOLE},
        {"WRITES", COLUMN_RIGHT},     {"LAG", COLUMN_RIGHT},
        {"VERSION", COLUMN_OPTIONAL}, {"ADDRESS", COLUMN_IF_USED | COLUMN_OPTIONAL}};
    const Members *list = response;
    Table *table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_members; i++) {
        const Fairshare__V1__Member *member = list->members[i];
        table_add_row(table);
        table_add_cell(table, member->name);
        table_add_cell(table, display_state(member->state));
        table_add_count(table, member->sequence);
        table_add_count(table, member->lag);
        table_add_cell(table, member->version);
        table_add_cell(table, member->address);
    }
    table_print(table);
    for (size_t i = 0; i < list->n_members; i++) {
        if (text_is_given(list->members[i]->problem)) {
            printf("\n%s: %s\n", list->members[i]->name, list->members[i]->problem);
        }
    }
}

static ExitStatus list_members(const Session *session, Members **list)
{
    Fairshare__V1__ListMembersRequest request = FAIRSHARE__V1__LIST_MEMBERS_REQUEST__INIT;
    return session_call(session, &request.base, (ProtobufCMessage **)list);
}

/* Polls until the group has a leader, or the time is up. Leaves the latest response in `list`. */
static ExitStatus await_leader(const Session *session, Members **list)
{
    ExitStatus status = list_members(session, list);
    for (int polls = 1; status == EXIT_DONE && !text_is_given((*list)->leader) && polls < POLLS_MAX;
         polls++) {
        fairshare_free(&(*list)->base);
        poll(NULL, 0, POLL_INTERVAL_MS);
        status = list_members(session, list);
    }
    return status;
}

static void print_leader(const Session *session, const void *response)
{
    (void)session;
    printf("%s leads the group\n", ((const Members *)response)->leader);
}

/* `wanted` is NULL if any member but the former leader will do. */
static ExitStatus report_leader(const Session *session, const char *wanted, const char *former)
{
    Members *list = NULL;
    ExitStatus status = await_leader(session, &list);
    if (status != EXIT_DONE) {
        return status;
    }
    bool has_leader = text_is_given(list->leader);
    if (has_leader &&
        (wanted != NULL ? strcmp(list->leader, wanted) == 0 : strcmp(list->leader, former) != 0)) {
        session_print(session, &list->base, print_leader);
    } else {
        status = session_refuse(
            session, ERROR_UNAVAILABLE, "%s did not take over, and %s leads; see its log",
            wanted != NULL ? wanted : "the standby", has_leader ? list->leader : "no member");
    }
    fairshare_free(&list->base);
    return status;
}

static ExitStatus run_leader_change(Session *session, const Command *command, Arguments *arguments)
{
    const char *wanted = arguments_text(arguments, "member");
    wanted = text_is_given(wanted) ? wanted : NULL;
    Members *before = NULL;
    ExitStatus status = wanted == NULL ? list_members(session, &before) : EXIT_DONE;
    if (status == EXIT_DONE) {
        status = session_call_json(session, command->request, arguments->json, NULL);
    }
    if (status == EXIT_DONE) {
        status = report_leader(session, wanted, before != NULL ? before->leader : "");
    }
    fairshare_free((ProtobufCMessage *)before);
    return status;
}

const Command group_commands[] = {
    {
        .name = "group list",
        .summary = "List the members of the group, with their lag and their problems.",
        .details = "LAG is how many writes a member is behind the journal. A member that is down, "
                   "or cut off from etcd, is not listed by the others.",
        .examples = "fsctl group list\n",
        .request = REQUEST(list_members),
        .print = print_members,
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
