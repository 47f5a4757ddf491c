#include "client/fsctl/commands/options.h"
#include "client/output/display.h"

static void print_balances(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"PROJECT", 0},
        {"ALLOCATION", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"USED", COLUMN_RIGHT | COLUMN_SECONDARY},
        {"BALANCE", COLUMN_RIGHT},
        {"RUNNING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"PENDING", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"RUNS OUT", COLUMN_WHOLE},
    };
    const Fairshare__V1__ListBalancesResponse *list = response;
    if (list->n_balances == 0) {
        printf("No awards for %d; see fsctl help allocation award\n", list->year);
        return;
    }
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_balances; i++) {
        const Fairshare__V1__Balance *balance = list->balances[i];
        table_add_row(&table, 0);
        table_add_cell(&table, balance->project);
        table_add_core_hours(&table, balance->allocation);
        table_add_core_hours(&table, balance->usage);
        table_add_core_hours(&table, balance->balance);
        table_add_core_hours(&table, balance->running);
        table_add_core_hours(&table, balance->pending);
        table_add_cell(&table, display_run_out(balance));
    }
    table_print(&table);
    putchar('\n');
    TextBuffer ending = {0};
    text_append(&ending, "Core-hours of allocation year %d", list->year);
    paragraph_add_domain(&ending, list->domain);
    text_append(&ending, " at %s", units_format_time(list->time).text);
    paragraph_print(&ending, 0);
}

const Command balance_commands[] = {
    {
        .name = "balance",
        .summary = "Show what is left of each allocation, this second.",
        .details = "RUNNING and PENDING are what those jobs may still take before their limits. "
                   "RUNS OUT is the day on which the balance is gone, if running jobs reach their "
                   "limits and the project keeps at least its present pace.",
        .examples = "fsctl balance\n"
                    "fsctl --json balance physics\n",
        .parameters = {PARAMETERS(COVERED_PROJECT, DOMAIN_OPTION("domain"))},
        .request = REQUEST(list_balances),
        .print = print_balances,
    },
    {0},
};
