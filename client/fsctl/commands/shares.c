/* shares and reset. */
#include "client/fsctl/commands/options.h"
#include "client/output/display.h"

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

static const Column recovery_columns[] = {
    {"PROJECT/USER", COLUMN_TREE},
    {"RANK", COLUMN_RIGHT | COLUMN_SECONDARY},
    {"VALUE", COLUMN_RIGHT},
    {"FULL IN", COLUMN_RIGHT | COLUMN_SECONDARY},
    {"CORE-HOURS", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"SHARE", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"RATE", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"RUNNING", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"PENDING", COLUMN_RIGHT | COLUMN_OPTIONAL},
};

static void add_recovery_cells(Table *table, const Fairshare__V1__ShareNode *node)
{
    table_add_cell(table, units_format_count(node->value).text);
    table_add_cell(table, display_full_recovery(node).text);
    table_add_core_hours(table, node->usage);
    table_add_cell(table,
                   units_format("%s%%", display_fraction(node->share_fraction, 3, 100).text).text);
    table_add_cell(table, display_fraction(node->recovery_rate, 4, 1).text);
}

static const Column factor_columns[] = {
    {"PROJECT/USER", COLUMN_TREE},
    {"RANK", COLUMN_RIGHT | COLUMN_SECONDARY},
    {"TARGET", COLUMN_RIGHT | COLUMN_SECONDARY},
    {"ACTUAL", COLUMN_RIGHT | COLUMN_SECONDARY},
    {"F", COLUMN_RIGHT},
    {"DECAYED", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"CORE-HOURS", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"RUNNING", COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"PENDING", COLUMN_RIGHT | COLUMN_OPTIONAL},
};

static void add_factor_cells(Table *table, const Fairshare__V1__ShareNode *node)
{
    table_add_cell(table, units_format("%.2f%%", 100 * node->target_share).text);
    table_add_cell(table, units_format("%.2f%%", 100 * node->actual_share).text);
    table_add_cell(table, units_format("%.6f", node->factor).text);
    table_add_core_hours(
        table, node->decayed_usage < (double)INT64_MAX ? (int64_t)node->decayed_usage : INT64_MAX);
    table_add_core_hours(table, node->usage);
}

static void print_shares(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__GetSharesResponse *shares = response;
    if (shares->n_nodes == 0) {
        puts("There are no projects yet; see fsctl help project add");
        return;
    }
    bool is_recovery = strcmp(shares->policy, "recovery") == 0;
    Table table = is_recovery ? table_create(recovery_columns, COUNT_OF(recovery_columns))
                              : table_create(factor_columns, COUNT_OF(factor_columns));
    for (size_t i = 0; i < shares->n_nodes; i++) {
        const Fairshare__V1__ShareNode *node = shares->nodes[i];
        table_add_row(&table, (size_t)(node->depth - shares->nodes[0]->depth));
        table_add_cell(&table, text_is_given(node->user) ? node->user : node->project);
        table_add_cell(&table, units_format_count(node->rank).text);
        (is_recovery ? add_recovery_cells : add_factor_cells)(&table, node);
        table_add_cell(&table, units_format_count(node->running_jobs).text);
        table_add_cell(&table, units_format_count(node->pending_jobs).text);
    }
    table_print(&table);
    if (!is_recovery && shares->half_life > 0) {
        printf("\nRanked by %s, with a half-life of %s\n", shares->policy,
               units_format_duration(shares->half_life).text);
    } else if (!is_recovery) {
        printf("\nRanked by %s, without decay\n", shares->policy);
    }
}

static ExitStatus run_reset(Session *session, const Command *command, Arguments *arguments)
{
    if (arguments_take_flag(arguments, "all") && arguments_have(arguments, "project")) {
        return session_fail_usage(session, "give --project or --all, not both");
    }
    return command_call(session, command, arguments);
}

const Command share_commands[] = {
    {
        .name = "shares",
        .summary = "Show the share tree, with each node's rank.",
        .details =
            "Siblings are in order of rank. Under recovery the larger VALUE goes first, FULL IN is "
            "how long it takes to recover if nothing more is charged, and RATE is in core-seconds "
            "per second. FULL IN looks no further than a year, or the next reset or change of "
            "rate. A node "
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
        .needs_a_change = true,
        .request = REQUEST(reset_values),
        .run = run_reset,
        .done = "Reset the values",
    },
    {0},
};
