/* The commands on projects and users. */

#include "client/fsctl/commands/options.h"
#include "client/output/display.h"

static ExitStatus run_project_add(Session *session, const Command *command, Arguments *arguments)
{
    const json_t *allocation = json_object_get(arguments->json, "allocation");
    bool is_zero = allocation != NULL && json_integer_value(allocation) == 0;
    ExitStatus status = command_call(session, command, arguments);
    if (status == EXIT_DONE && is_zero) {
        print_warning("--allocation 0 enters no award, so the project's usage is unlimited unless "
                      "a project above it has one");
    }
    return status;
}

static ExitStatus run_project_move(Session *session, const Command *command, Arguments *arguments)
{
    if (arguments_take_flag(arguments, "top") && json_object_get(arguments->json, "parent")) {
        return session_fail_usage(session, "give --parent or --top, not both");
    }
    return command_call(session, command, arguments);
}

#define SHARES_OPTION                                                                              \
    {                                                                                              \
        "--shares N", VALUE_COUNT, "account.shares", OPTIONAL,                                     \
            "Its shares among its siblings. Without any, it has the mean of theirs."               \
    }
#define CLEAR_SHARES_OPTION                                                                        \
    {                                                                                              \
        "--clear-shares", VALUE_NONE, "account.clear_shares", OPTIONAL,                            \
            "Go back to the mean of its siblings' shares."                                         \
    }
#define RATE_OPTION                                                                                \
    {                                                                                              \
        "--recovery-rate R", VALUE_FRACTION, "account.recovery_rate", OPTIONAL,                    \
            "Core-seconds recovered each second, such as 2.5 or 5/2. Without one, it is the "      \
            "project's share of the capacity."                                                     \
    }

static const Parameter project_name[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The project."},
    {0},
};

static const Parameter membership[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The user."},
    {"--project P", VALUE_TEXT, "project", REQUIRED, "The project."},
    {0},
};

const Command tree_commands[] = {
    {
        .name = "project add",
        .summary = "Add a project.",
        .examples = "fsctl project add physics --shares 60\n"
                    "fsctl project add lattice --parent physics --recovery-rate 5/2\n"
                    "fsctl project add climate --allocation 12M\n",
        .parameters = {project_name,
                       PARAMETERS(
                           {"--parent P", VALUE_TEXT, "parent", OPTIONAL, "The project above it."},
                           SHARES_OPTION, RATE_OPTION,
                           {"--allocation CORE_HOURS", VALUE_CORE_HOURS, "allocation", OPTIONAL,
                            "Its award for this year, dated now."},
                           DOMAIN_OPTION("account.domain"))},
        .request = REQUEST(add_project),
        .run = run_project_add,
        .done = "Added project",
    },
    {
        .name = "project change",
        .summary = "Change a project's shares or recovery rate.",
        .examples = "fsctl project change physics --shares 40\n"
                    "fsctl project change lattice --clear-recovery-rate\n",
        .parameters = {project_name, PARAMETERS(SHARES_OPTION, CLEAR_SHARES_OPTION, RATE_OPTION,
                                                {"--clear-recovery-rate", VALUE_NONE,
                                                 "account.clear_recovery_rate", OPTIONAL,
                                                 "Go back to the rate that the tree gives."},
                                                DOMAIN_OPTION("account.domain"))},
        .needs_a_change = true,
        .request = REQUEST(change_project),
        .done = "Changed project",
    },
    {
        .name = "project move",
        .summary = "Give a project another parent.",
        .details = "No job may be running beneath it. Past usage stays where it was charged.",
        .examples = "fsctl project move lattice --top\n"
                    "fsctl project move lattice --parent physics\n",
        .parameters = {project_name,
                       PARAMETERS(
                           {"--parent P", VALUE_TEXT, "parent", OPTIONAL, "The new parent."},
                           {"--top", VALUE_NONE, "top", OPTIONAL, "Make it a top project."})},
        .needs_a_change = true,
        .request = REQUEST(move_project),
        .run = run_project_move,
        .done = "Moved project",
    },
    {
        .name = "project remove",
        .summary = "Remove a project, and keep its history.",
        .details = "It must have no jobs, except pending ones with --merge-into. Added again, it "
                   "goes on from its old value and usage.",
        .examples = "fsctl project remove lattice --recursive\n",
        .parameters = {project_name,
                       PARAMETERS({"--recursive", VALUE_NONE, "recursive", OPTIONAL,
                                   "Remove its users and sub-projects too."},
                                  {"--merge-into P", VALUE_TEXT, "merge_into", OPTIONAL,
                                   "Give its users, pending jobs and this year's usage to P."})},
        .request = REQUEST(remove_project),
        .done = "Removed project",
    },
    {
        .name = "user add",
        .summary = "Make a user a member of a project.",
        .examples = "fsctl user add ada --project physics\n",
        .parameters = {membership, PARAMETERS(SHARES_OPTION, DOMAIN_OPTION("account.domain"))},
        .request = REQUEST(add_user),
        .done = "Added user",
    },
    {
        .name = "user change",
        .summary = "Change a user's shares in a project.",
        .examples = "fsctl user change ada --project physics --shares 2\n",
        .parameters = {membership, PARAMETERS(SHARES_OPTION, CLEAR_SHARES_OPTION,
                                              DOMAIN_OPTION("account.domain"))},
        .needs_a_change = true,
        .request = REQUEST(change_user),
        .done = "Changed user",
    },
    {
        .name = "user move",
        .summary = "Move a user to another project.",
        .details = "No job of theirs may be running there. Shares and pending jobs go along; the "
                   "value and the usage stay behind.",
        .examples = "fsctl user move ada --project physics --to lattice\n",
        .parameters = {membership, PARAMETERS({"--to P", VALUE_TEXT, "to_project", REQUIRED,
                                               "The project to join."})},
        .request = REQUEST(move_user),
        .done = "Moved user",
    },
    {
        .name = "user remove",
        .summary = "Remove a user from a project, and keep the history.",
        .examples = "fsctl user remove ada --project physics\n",
        .parameters = {membership},
        .request = REQUEST(remove_user),
        .done = "Removed user",
    },
    {0},
};
