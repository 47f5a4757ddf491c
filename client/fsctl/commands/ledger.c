/* ledger, and the commands that make its entries. */

#include <inttypes.h>

#include "client/fsctl/commands/options.h"
#include "client/output/display.h"
#include "client/views/entry_kind.h"

static void print_entries(Fairshare__V1__Entry *const *entries, size_t count)
{
    static const Column columns[] = {
        {"ENTRY", COLUMN_RIGHT},
        {"YEAR", COLUMN_RIGHT | COLUMN_OPTIONAL},
        {"DAY", COLUMN_WHOLE},
        {"PROJECT", 0},
        {"KIND", COLUMN_WHOLE},
        {"CORE-HOURS", COLUMN_RIGHT},
        {"AUTHOR", COLUMN_IF_USED | COLUMN_OPTIONAL},
        {"REASON", COLUMN_IF_USED | COLUMN_SECONDARY},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        const Fairshare__V1__Entry *entry = entries[i];
        TextBuffer kind = {0};
        paragraph_add_entry_kind(&kind, entry);
        table_add_row(&table, 0);
        table_add_cell(&table, units_format("%" PRId64, entry->id).text);
        table_add_cell(&table, units_format("%d", entry->year).text);
        table_add_cell(&table, entry->day);
        table_add_cell(&table, entry->project);
        table_add_paragraph(&table, &kind);
        table_add_core_hours(&table, entry->amount);
        table_add_cell(&table, entry->author);
        table_add_cell(&table, entry->reason);
    }
    table_print(&table);
}

static void print_ledger(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__ListEntriesResponse *ledger = response;
    fputs(ledger->n_entries == 0 ? "No entries match\n" : "", stdout);
    print_entries(ledger->entries, ledger->n_entries);
}

static void print_added(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__AddEntryResponse *added = response;
    print_entries(added->entries, added->n_entries);
}

static void print_reversals(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__ReverseEntryResponse *reversals = response;
    print_entries(reversals->entries, reversals->n_entries);
    print_warning(reversals->warning);
}

/* The command's second word tells the kind of the entry. */
static ExitStatus run_entry(Session *session, const Command *command, Arguments *arguments)
{
    static const struct {
        const char *verb;
        const char *kind;
    } kinds[] = {
        {"award", "ENTRY_KIND_AWARD"},
        {"supplement", "ENTRY_KIND_SUPPLEMENT"},
        {"withdraw", "ENTRY_KIND_WITHDRAWAL"},
        {"transfer", "ENTRY_KIND_TRANSFER_OUT"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(strchr(command->name, ' ') + 1, kinds[i].verb) == 0) {
            json_object_set_new(arguments->json, "kind", json_string(kinds[i].kind));
        }
    }
    return command_call(session, command, arguments);
}

static const Parameter entry_project[] = {
    {"PROJECT", VALUE_TEXT, "project", REQUIRED, "The project."},
    {0},
};

static const Parameter entry_options[] = {
    AMOUNT_OPTION, ENTRY_YEAR_OPTION,       ENTRY_DATE_OPTION,
    REASON_OPTION, DOMAIN_OPTION("domain"), {0},
};

#define ADDS_AN_ENTRY .request = REQUEST(add_entry), .run = run_entry, .print = print_added

const Command ledger_commands[] = {
    {
        .name = "ledger",
        .summary = "List awards, penalties and every other entry.",
        .examples = "fsctl ledger\n"
                    "fsctl ledger physics --year 2026\n",
        .parameters = {PARAMETERS({"PROJECT", VALUE_TEXT, "project", OPTIONAL,
                                   "Only this project's, and those beneath it."},
                                  YEAR_OPTION("Only this allocation year's."),
                                  DOMAIN_OPTION("domain"))},
        .request = REQUEST(list_entries),
        .print = print_ledger,
    },
    {
        .name = "allocation award",
        .summary = "Give a project its core-hours for a year.",
        .details = "An award covers all usage beneath the project, so no project above or beneath "
                   "it may have one for the same year.",
        .examples = "fsctl allocation award physics --core-hours 12M\n"
                    "fsctl allocation award physics --core-hours 15,000,000 --year 2027\n",
        .parameters = {entry_project, entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation supplement",
        .summary = "Add core-hours to a project's award.",
        .examples =
            "fsctl allocation supplement physics --core-hours 500k --reason 'Autumn call'\n",
        .parameters = {entry_project, entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation withdraw",
        .summary = "Take core-hours from a project's balance.",
        .examples = "fsctl allocation withdraw physics --core-hours 1M --reason 'Handed back'\n",
        .parameters = {entry_project, entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation transfer",
        .summary = "Move core-hours from one project to another.",
        .examples = "fsctl allocation transfer physics --to biology --core-hours 250k\n",
        .parameters = {entry_project,
                       PARAMETERS({"--to P", VALUE_TEXT, "to_project", REQUIRED,
                                   "The project that receives them."}),
                       entry_options},
        ADDS_AN_ENTRY,
    },
    {
        .name = "allocation reverse",
        .summary = "Undo a mistaken entry.",
        .details = "The entry stays in the ledger, and counts for nothing. Both halves of a "
                   "transfer are reversed. Months that are closed stay as they are.",
        .examples = "fsctl allocation reverse 17 --reason 'One zero too many'\n",
        .parameters = {PARAMETERS(
            {"ENTRY", VALUE_COUNT, "id", REQUIRED, "Its number, as fsctl ledger shows it."},
            REASON_OPTION)},
        .request = REQUEST(reverse_entry),
        .print = print_reversals,
    },
    {0},
};
