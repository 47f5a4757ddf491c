/* The commands that show and edit the share tree, and those that correct its usage by hand. */
#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"

/* ---- shares and reset ---- */

static ShortText display_full_recovery(const Fairshare__V1__ShareNode *node)
{
    int64_t seconds = node->full_recovery_in;
    if (seconds < 0 && node->rate_holds_for > 0) {
        return units_format("over %s", units_format_rough_duration(node->rate_holds_for).text);
    }
    if (seconds <= 0) {
        return units_format("%s", seconds < 0 ? "never" : "full");
    }
    return units_format_rough_duration(seconds);
}

static void add_recovery_cells(Table *table, const Fairshare__V1__ShareNode *node)
{
    table_add_count(table, "VALUE", 0, node->value);
    table_add_number(table, "FULL IN", COLUMN_SECONDARY, display_full_recovery(node));
    table_add_core_hours(table, "CORE-HOURS", COLUMN_OPTIONAL, node->usage);
    table_add_number(table, "SHARE", COLUMN_OPTIONAL,
                     units_format("%s%%", display_fraction(node->share_fraction, 3, 100).text));
    table_add_number(table, "RATE", COLUMN_OPTIONAL, display_fraction(node->recovery_rate, 4, 1));
}

static void add_decayed_usage_cells(Table *table, const Fairshare__V1__ShareNode *node)
{
    table_add_number(table, "TARGET", COLUMN_SECONDARY,
                     units_format("%.2f%%", 100 * node->target_share));
    table_add_number(table, "ACTUAL", COLUMN_SECONDARY,
                     units_format("%.2f%%", 100 * node->actual_share));
    table_add_number(table, "F", 0, units_format("%.6f", node->factor));
    table_add_core_hours(table, "DECAYED", COLUMN_OPTIONAL,
                         node->decayed_usage < (double)INT64_MAX ? (int64_t)node->decayed_usage
                                                                 : INT64_MAX);
    table_add_core_hours(table, "CORE-HOURS", COLUMN_OPTIONAL, node->usage);
}

static void print_shares(const void *response)
{
    const Fairshare__V1__GetSharesResponse *shares = response;
    if (shares->n_nodes == 0) {
        puts("There are no projects yet; see fsctl help project add");
        return;
    }
    bool is_recovery = strcmp(shares->policy, "recovery") == 0;
    Table *table = table_create();
    for (size_t i = 0; i < shares->n_nodes; i++) {
        const Fairshare__V1__ShareNode *node = shares->nodes[i];
        table_add_nested_row(table, (size_t)(node->depth - shares->nodes[0]->depth));
        table_add_cell(table, "PROJECT/USER", COLUMN_TREE,
                       text_is_given(node->user) ? node->user : node->project);
        table_add_count(table, "RANK", COLUMN_SECONDARY, node->rank);
        (is_recovery ? add_recovery_cells : add_decayed_usage_cells)(table, node);
        table_add_count(table, "RUNNING", COLUMN_OPTIONAL, node->running_jobs);
        table_add_count(table, "PENDING", COLUMN_OPTIONAL, node->pending_jobs);
    }
    table_print(table);
    if (!is_recovery && shares->half_life > 0) {
        printf("\nRanked by %s, with a half-life of %s\n", shares->policy,
               units_format_duration(shares->half_life).text);
    } else if (!is_recovery) {
        printf("\nRanked by %s, without decay\n", shares->policy);
    }
}

/* ---- projects and users ---- */

static bool run_project_add(Session *session, Arguments *arguments, Error *error)
{
    bool is_done = command_call(session, arguments, error);
    if (is_done && arguments_have_zero(arguments, "allocation")) {
        print_warning("--allocation 0 enters no award, so the project's usage is unlimited unless "
                      "a project above it has one");
    }
    return is_done;
}

#define SHARES_OPTION                                                                              \
    OPTION("--shares N", VALUE_COUNT, "account.shares", OPTIONAL,                                  \
           "Its shares among its siblings. Without any, it has the mean of theirs.")
#define CLEAR_SHARES_OPTION                                                                        \
    OPTION("--clear-shares", VALUE_NONE, "account.clear_shares", OPTIONAL,                         \
           "Go back to the mean of its siblings' shares.")
#define RATE_OPTION                                                                                \
    OPTION("--recovery-rate R", VALUE_FRACTION, "account.recovery_rate", OPTIONAL,                 \
           "Core-seconds recovered each second, such as 2.5 or 5/2. Without one, it is the "       \
           "project's share of the capacity.")

static const Parameter project_name[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The project."},
    {0},
};

static const Parameter membership[] = {
    {"NAME", VALUE_TEXT, "name", REQUIRED, "The user."},
    {"--project P", VALUE_TEXT, "project", REQUIRED, "The project."},
    {0},
};

/* ---- usage add, reverse and refund ---- */

static void print_charge(const void *response)
{
    const Fairshare__V1__AddUsageResponse *charge = response;
    printf("Added the usage as charge %" PRId64 "\n", charge->id);
}

static void print_reversed_charge(const void *response)
{
    const Fairshare__V1__ReverseUsageResponse *charge = response;
    printf("Reversed the charge of %s core-hours\n", units_format_core_hours(charge->amount).text);
}

static void fill_refund(Table *table, const void *item)
{
    const Fairshare__V1__Refund *refund = item;
    table_add_cell(table, "ID", COLUMN_WHOLE, refund->id);
    table_add_count(table, "RUN", 0, refund->run);
    table_add_cell(table, "PROJECT", COLUMN_SECONDARY, refund->project);
    table_add_cell(table, "USER", 0, refund->user);
    table_add_core_hours(table, "CORE-HOURS", 0, refund->amount);
}

static void print_refunds(const Session *session, UNUSED const Arguments *arguments,
                          const void *response)
{
    const Fairshare__V1__RefundUsageResponse *result = response;
    table_print(table_add_rows(table_create(), result->refunds, result->n_refunds, fill_refund));
    int64_t unlisted = result->refunded_runs - (int64_t)result->n_refunds;
    if (unlisted > 0) {
        printf("and %s\n", display_quantity(unlisted, "more run").text);
    }
    fputs(result->n_refunds > 0 ? "\n" : "", stdout);

    printf("%s %s core-hours of %s\n", session->is_dry_run ? "Would refund" : "Refunded",
           units_format_core_hours(result->amount).text,
           display_quantity(result->refunded_runs, "run").text);
    if (result->already_refunded_runs > 0) {
        printf("Passed over %s refunded before\n",
               display_quantity(result->already_refunded_runs, "run").text);
    }
    if (result->open_runs > 0) {
        printf("Passed over %s yet to end; ask again afterwards\n",
               display_quantity(result->open_runs, "run").text);
    }
}

static const char *find_refund_options_error(const Arguments *arguments)
{
    bool has_since = arguments_have(arguments, "since");
    bool has_until = arguments_have(arguments, "until");
    if (arguments_have(arguments, "id")) {
        if (has_since || has_until || arguments_have(arguments, "partition") ||
            arguments_have(arguments, "whole_runs")) {
            return "--since, --until, --partition and --whole-runs do not go with --job";
        }
        /* The API would read 0 as "all". */
        bool has_zero =
            arguments_have_zero(arguments, "amount") || arguments_have_zero(arguments, "run");
        return has_zero ? "--core-hours and --run must be above 0" : NULL;
    }
    if (!has_since || !has_until) {
        return "give --job ID, or both --since TIME and --until TIME";
    }
    if (arguments_have(arguments, "run") || arguments_have(arguments, "amount") ||
        arguments_have(arguments, "submit_time")) {
        return "--run, --core-hours and --submit-time go only with --job";
    }
    return NULL;
}

static bool run_refund(Session *session, Arguments *arguments, Error *error)
{
    const char *fault = find_refund_options_error(arguments);
    if (fault != NULL) {
        return FAIL_USAGE(session, error, "%s", fault);
    }
    return command_call(session, arguments, error);
}

static const Parameter refund_job_options[] = {
    {"--job ID", VALUE_TEXT, "id", OPTIONAL, "Refund this job."},
    {"--run N", VALUE_COUNT, "run", OPTIONAL, "Only this run of it."},
    {"--core-hours N", VALUE_CORE_HOURS, "amount", OPTIONAL, "At most this much of it."},
    {"--submit-time TIME", VALUE_TIME_ABOVE_ZERO, "submit_time", OPTIONAL,
     "For an earlier job with this id."},
    {0},
};

static const Parameter refund_window_options[] = {
    {"--since TIME", VALUE_TIME_ABOVE_ZERO, "since", OPTIONAL,
     "Refund what all jobs ran from then."},
    {"--until TIME", VALUE_TIME_ABOVE_ZERO, "until", OPTIONAL, "Up to then."},
    {"--partition NAME", VALUE_TEXT, "partition", OPTIONAL, "Only in this partition."},
    {"--whole-runs", VALUE_NONE, "whole_runs", OPTIONAL,
     "Refund all of each run that used time in the window."},
    {0},
};

const Command project_commands[] = {
    {
        .name = "shares",
        .summary = "Show the share tree, with each project's and user's rank.",
        .details =
            "Siblings are in order of rank. Under recovery the larger VALUE goes first, FULL IN is "
            "how long it takes to recover if nothing more is charged, and RATE is in core-seconds "
            "per second. FULL IN looks no further than a year, or the next reset or change of "
            "rate. A project or user "
            "with 0 shares, and no rate or award of its own, goes last. Under relative and "
            "absolute the larger F goes first: it compares the "
            "TARGET share with the ACTUAL share of the siblings' DECAYED core-hours, in which "
            "running jobs count in full. CORE-HOURS is all that was ever used.",
        .examples = "fsctl shares\n"
                    "fsctl shares --policy relative\n"
                    "fsctl --json shares --project physics\n",
        .parameters = {PARAMETERS(
            {"--project P", VALUE_TEXT, "project", OPTIONAL,
             "Only this project and what is beneath it."},
            {"--policy NAME", VALUE_TEXT, "policy", OPTIONAL,
             "Rank by this policy, such as relative, instead of the one in force."},
            DOMAIN_OPTION("domain"))},
        .request = REQUEST(get_shares),
        .print = print_shares,
    },
    {
        .name = "reset",
        .summary = "Put fairshare values back at the maximum, and clear decayed usage.",
        .details = "Running jobs stay charged. Past usage and balances stay as they are.",
        .examples = "fsctl reset --project physics\n"
                    "fsctl reset --all\n",
        .parameters = {PARAMETERS({"--project P", VALUE_TEXT, "project", OPTIONAL,
                                   "This project and everything beneath it."},
                                  {"--all", VALUE_NONE, "all", OPTIONAL, "The whole tree."},
                                  DOMAIN_OPTION("domain"))},
        .needs_an_option = true,
        .request = REQUEST(reset_values),
        .either = {"project", "all"},
        .done = "Reset the values",
    },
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
        .needs_an_option = true,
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
        .needs_an_option = true,
        .request = REQUEST(move_project),
        .either = {"parent", "top"},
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
        .needs_an_option = true,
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
    {
        .name = "usage add",
        .summary = "Charge a user by hand.",
        .examples =
            "fsctl usage add --project physics --user ada --core-hours 1500\n"
            "fsctl usage add --project physics --user ada --core-hours 2M --date 2026-08-31\n",
        .parameters = {PARAMETERS(
            {"--project P", VALUE_TEXT, "project", REQUIRED, "The project."},
            {"--user U", VALUE_TEXT, "user", REQUIRED, "A member of that project."}, AMOUNT_OPTION,
            {"--date DATE", VALUE_TEXT, "date", OPTIONAL,
             "When the time was used; now unless given."},
            REASON_OPTION, DOMAIN_OPTION("domain"))},
        .request = REQUEST(add_usage),
        .print = print_charge,
    },
    {
        .name = "usage reverse",
        .summary = "Take back a mistaken manual charge.",
        .details = "It counts as negative usage on the charge's date. Unlike a refund, it does not "
                   "raise the project's ceiling.",
        .examples = "fsctl usage reverse 4 --reason 'Wrong project'\n",
        .parameters = {PARAMETERS({"CHARGE", VALUE_COUNT, "id", REQUIRED,
                                   "Its number, as fsctl usage add and fsctl statement show it."},
                                  REASON_OPTION)},
        .request = REQUEST(reverse_usage),
        .print = print_reversed_charge,
    },
    {
        .name = "usage refund",
        .summary = "Give back a job's usage, or that of an outage.",
        .details = "Give --job, or else --since and --until. A run is refunded once, after it has "
                   "ended, by at most what it used.",
        .examples = "fsctl usage refund --job 101 --reason 'Node failure'\n"
                    "fsctl usage refund --since 2026-08-03T09:00 --until 2026-08-04 --dry-run\n",
        .parameters = {refund_job_options, refund_window_options,
                       PARAMETERS({"--cluster NAME", VALUE_TEXT, "cluster", OPTIONAL,
                                   "The job's cluster, or only this cluster's jobs."},
                                  REASON_OPTION, DRY_RUN_OPTION)},
        .request = REQUEST(refund_usage),
        .run = run_refund,
        .print_in_context = print_refunds,
    },
    {0},
};
