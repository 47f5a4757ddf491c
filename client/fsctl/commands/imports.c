/* The commands that list the imports of history, and undo one. */
#include <inttypes.h>

#include "client/fsctl/command.h"
#include "client/output/display.h"

static const char *describe_state(const Fairshare__V1__Import *import)
{
    if (import->undo_time == 0) {
        return "";
    }
    return import->is_undone ? "undone" : "partly undone";
}

static void print_imports(const Session *session, const void *response)
{
    (void)session;
    static const Column columns[] = {
        {"IMPORT", COLUMN_RIGHT},
        {"TIME", COLUMN_WHOLE},
        {"BY", COLUMN_OPTIONAL},
        {"RUNS", COLUMN_RIGHT},
        {"CORRECTED", COLUMN_RIGHT | COLUMN_IF_USED},
        {"CORE-HOURS", COLUMN_RIGHT},
        {"STATE", COLUMN_IF_USED},
        {"SOURCE", COLUMN_IF_USED},
    };
    const Fairshare__V1__ListImportsResponse *list = response;
    if (list->n_imports == 0) {
        puts("No history has been imported");
        return;
    }
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < list->n_imports; i++) {
        const Fairshare__V1__Import *import = list->imports[i];
        table_add_row(&table, 0);
        table_add_cell(&table, units_format("%" PRId64, import->id).text);
        table_add_cell(&table, display_time(import->time).text);
        table_add_cell(&table, import->author);
        table_add_cell(&table, units_format_count(import->runs).text);
        table_add_cell(&table, display_count(import->corrected_runs).text);
        table_add_cell(&table, units_format_core_hours(import->usage).text);
        table_add_cell(&table, describe_state(import));
        table_add_cell(&table, import->source);
    }
    table_print(&table);
}

static void print_undone(const Session *session, const void *response)
{
    (void)session;
    const Fairshare__V1__UndoImportResponse *total = response;
    if (total->removed_runs + total->restored_runs + total->kept_runs == 0) {
        puts("Nothing of this import is left to undo. Runs that events have confirmed, or that "
             "later reports have corrected, stay");
        return;
    }
    printf("Took out %s, and put %s back as before\n",
           display_amount_of(total->removed_runs, "run").text,
           display_amount_of(total->restored_runs, "corrected run").text);
    printf("The usage %s by %s core-hours\n", total->usage < 0 ? "rose" : "fell",
           units_format_core_hours(llabs(total->usage)).text);
    if (total->kept_runs > 0) {
        printf("Left %s, corrected or refunded since\n",
               display_amount_of(total->kept_runs, "run").text);
    }
    if (total->removed_runs > 0) {
        puts("If another file had some of those runs too, import it again");
    }
}

/* The daemon undoes a part in each call, so that it can answer others in between. */
static ExitStatus run_undo(Session *session, const Command *command, Arguments *arguments)
{
    Arena arena = {0};
    const ProtobufCMessage *request =
        session_request(session, &arena, command->request, arguments->json);
    ExitStatus status = request != NULL ? EXIT_DONE : EXIT_USAGE;
    Fairshare__V1__UndoImportResponse total = FAIRSHARE__V1__UNDO_IMPORT_RESPONSE__INIT;
    while (status == EXIT_DONE && !total.is_done) {
        ProtobufCMessage *reply = NULL;
        status = session_exchange(session, request, &reply);
        if (status == EXIT_DONE) {
            const Fairshare__V1__UndoImportResponse *part = (const void *)reply;
            total.removed_runs += part->removed_runs;
            total.restored_runs += part->restored_runs;
            total.kept_runs += part->kept_runs;
            total.usage = amount_add(total.usage, part->usage);
            total.is_done = part->is_done;
            fairshare_free(reply);
        }
    }
    if (status == EXIT_DONE) {
        session_print(session, &total.base, print_undone);
    }
    arena_free(&arena);
    return status;
}

const Command import_commands[] = {
    {
        .name = "import list",
        .summary = "List the imports of history, the latest first.",
        .examples = "fsctl import list\n",
        .request = REQUEST(list_imports),
        .print = print_imports,
    },
    {
        .name = "import undo",
        .summary = "Undo an import of history.",
        .details = "Its runs are taken out with their refunds, and the runs that it corrected are "
                   "put back as they were. Runs that an event or another import has confirmed or "
                   "corrected since then stay. So do the projects, users and partitions that it "
                   "added. If it is interrupted, run it again.",
        .examples = "fsctl import undo 3\n",
        .parameters = {PARAMETERS(
            {"NUMBER", VALUE_COUNT, "id", REQUIRED, "The import, as in `fsctl import list`."})},
        .request = REQUEST(undo_import),
        .run = run_undo,
    },
    {0},
};
