/* The commands that import past jobs, list those imports and undo one.
 *
 * An import first reads the whole file into a spool of batches. It then sends every batch twice:
 * once to be checked, and once to be stored. A dry run sends each batch once. */
#include <inttypes.h>
#include <unistd.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/output/display.h"
#include "client/import/history_totals.h"
#include "client/import/slurm_billing.h"
#include "client/import/spool.h"
#include "lib/common/zone_file.h"

/* ---- import history ---- */

typedef Fairshare__V1__ImportHistoryRequest Request;
typedef Fairshare__V1__ImportHistoryResponse Response;
typedef Fairshare__V1__GetStatusResponse Status;

#define ORIGIN_MARK ", from "

enum {
    BATCHES_PER_LOG_LINE = 20
};

typedef enum {
    PHASE_CHECK,   /* only looks for a reason to refuse them */
    PHASE_DRY_RUN, /* counts what they would change */
    PHASE_STORE,
} Phase;

typedef struct {
    Session *session;
    const char *path;
    const char *factors_path; /* or NULL */
    const Request *request;   /* holds the command's options, and no runs */
    const Status *status;     /* of the daemon */
    Error source;             /* its message names the file in the list of imports */
    Error factors_failure;    /* why sacctmgr gave no usage factors, if it was asked */
    Spool spool;
    SeenRuns seen; /* lets a dry run count a repeated run once */
    HistoryTotals totals;
} Import;

static void fill_skipped(Table *table, const void *item)
{
    const Fairshare__V1__SkippedRuns *skipped = item;
    table_add_count(table, "SKIPPED", 0, skipped->count);
    table_add_number(table, "FIRST LINE", 0, units_format("%" PRId64, skipped->first_line));
    table_add_cell(table, "WHY", 0, skipped->reason);
}

static void print_qos_without_factor(const Response *result)
{
    if (result->n_qos_without_factor == 0) {
        return;
    }
    fputs("The UsageFactor is unknown, and taken as 1, for the QOS", stdout);
    for (size_t i = 0; i < result->n_qos_without_factor; i++) {
        printf("%s %s", i > 0 ? "," : "", result->qos_without_factor[i]);
    }
    puts("; --qos-factors can give it");
}

static void print_counts(const Response *result, bool is_dry_run)
{
    printf("%s %s", is_dry_run ? "Would add" : "Added", display_quantity(result->runs, "run").text);
    if (result->corrected_runs == 0) {
        printf(" of %s core-hours", units_format_core_hours(result->usage).text);
    }
    printf(", %s and %s\n", display_quantity((int64_t)result->n_new_projects, "project").text,
           display_quantity((int64_t)result->n_new_members, "member").text);
    if (result->corrected_runs > 0) {
        printf("%s %s\n", is_dry_run ? "Would correct" : "Corrected",
               display_quantity(result->corrected_runs, "known run").text);
        printf("In all, the usage %s %s by %s core-hours\n", is_dry_run ? "would go" : "went",
               result->usage < 0 ? "down" : "up",
               units_format_core_hours(imaxabs(result->usage)).text);
    }
}

static void print_import_result(const Session *session, const Response *result)
{
    table_print(table_add_rows(table_create(), result->skipped, result->n_skipped, fill_skipped));
    fputs(result->n_skipped > 0 ? "\n" : "", stdout);
    print_counts(result, session->is_dry_run);
    print_qos_without_factor(result);
    if (result->n_new_projects > 0) {
        puts("New projects go at the top, and their usage will not follow them to a parent");
    }
    for (size_t i = 0; i < result->n_new_partitions; i++) {
        printf("Partition %s is new; check its capacity, which is a guess\n",
               result->new_partitions[i]);
    }
    if (result->values_rebuilt) {
        puts("The fairshare values were worked out again");
    }
    if (result->import_id != 0) {
        printf("This is import %" PRId64 "; 'fsctl import undo %" PRId64 "' takes it back\n",
               result->import_id, result->import_id);
    }
    print_dry_run_notice(session);
}

static void print_note_on_runs(int64_t count, const char *what)
{
    if (count > 0) {
        fprintf(stderr, "fsctl: note: %s %s\n", display_quantity(count, "run").text, what);
    }
}

/* Prints what was skipped, and what was assumed for billing where the file did not say. */
static void print_notes(const Import *import)
{
    const Spool *spool = &import->spool;
    print_remarks(import->path, "note: ", &spool->remarks.notes);
    print_note_on_runs(spool->startless_count, "had no start or wait, and started at submission");
    if (spool->undated_end > 0) {
        fprintf(stderr,
                "fsctl: note: the table has no dates, so its second 0 is taken as %s; --origin "
                "gives another\n",
                units_format_time(spool->origin).text);
    }
    print_skipped_rows(&spool->bad_rows, "that cannot be read");
    print_skipped_rows(&spool->future_rows, "dated in the future");
    print_note_on_runs(spool->shortened_count,
                       "had an Elapsed longer than from Start to End, which counts");
    print_note_on_runs(spool->billing.billed_as_zero,
                       "had no billing in AllocTRES, which is how Slurm shows 0");
    print_note_on_runs(spool->is_from_sacct ? spool->billing.with_only_cores : 0,
                       "had no whole AllocTRES, so the cores stand in for Slurm's billing");
    print_note_on_runs(spool->billing.billed_without_qos,
                       "had no QOS, so no UsageFactor is applied");
    if (import->factors_failure.code != ERROR_NONE &&
        import->totals.qos_without_factor.all.count > 0) {
        fprintf(stderr, "fsctl: note: Slurm gave no UsageFactor: %s\n",
                import->factors_failure.message);
    }
}

/* On a terminal, keeps rewriting one line. In a log, prints a line every few batches. */
static void show_progress(const Spool *spool, size_t position, bool is_check)
{
    size_t done = position + 1;
    bool is_terminal = isatty(STDERR_FILENO);
    if (spool->batch_count == 1 || (!is_terminal && done % BATCHES_PER_LOG_LINE != 0)) {
        return;
    }
    fprintf(stderr, "fsctl: %s %zu%% of %s%s", is_check ? "checked" : "imported",
            100 * done / spool->batch_count,
            display_quantity((int64_t)spool->run_count, "run").text,
            is_terminal && done < spool->batch_count ? "\r" : "\n");
}

static bool send_batch(Import *import, const Request *batch, Error *error)
{
    const Response *reply = session_call(import->session, batch, error);
    if (reply != NULL) {
        history_totals_add(&import->totals, reply);
    } else if (!batch->dry_run) {
        import->session->warning_after_error =
            "the import is incomplete; run it again to finish it";
    }
    return reply != NULL;
}

/* Returns the daemon's spelling of a cluster's name. Slurm puts the name in lower case, and that
 * must not create a second cluster. */
static char *known_cluster_name(const Status *status, char *name)
{
    const char *known = NULL;
    for (size_t i = 0; i < status->n_clusters; i++) {
        known = name_choose_spelling(name, known, status->clusters[i]->name);
    }
    return known != NULL ? (char *)known : name;
}

static bool send_batches(Import *import, Phase phase, Error *error)
{
    Spool *spool = &import->spool;
    Arena arena = {0};
    bool is_sent = true;
    for (size_t i = 0; is_sent && i < spool->batch_count; i++) {
        Request *batch = spool_read(spool, i, &arena, error);
        if (batch == NULL) {
            is_sent = false;
            break;
        }
        batch->cluster = known_cluster_name(import->status, import->request->cluster);
        batch->from_cluster = known_cluster_name(import->status, batch->from_cluster);
        batch->replace = import->request->replace;
        batch->source = import->source.message;
        batch->import_id = import->totals.import_id;
        batch->dry_run = phase != PHASE_STORE;
        batch->check_only = phase == PHASE_CHECK;
        if (phase == PHASE_DRY_RUN) {
            seen_runs_skip_repeats(&import->seen, batch, &import->totals);
        }
        is_sent = send_batch(import, batch, error);
        if (is_sent) {
            show_progress(spool, i, batch->dry_run);
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
    return is_sent;
}

/* Gets the UsageFactor of each QOS from a file or from Slurm. The import goes on if Slurm gives
 * none, because the daemon may have the factors from the bridge. */
static bool load_usage_factors(Import *import, Error *error)
{
    Spool *spool = &import->spool;
    if (import->factors_path != NULL) {
        return slurm_billing_read_factors(&spool->billing, import->factors_path, error);
    }
    if (spool->billing.with_qos > 0) {
        slurm_billing_fetch_factors(&spool->billing, spool->cluster, &import->factors_failure);
    }
    return true;
}

/* Whether an import of that source was of an undated table with this file's name. If so, sets the
 * origin that it was given. */
static bool read_earlier_origin(const char *source, const char *path, int64_t *origin)
{
    Sentence start = sentence_format("%s" ORIGIN_MARK, basename(path));
    Error unused;
    return text_starts_with(basename(source), start.text) &&
           units_parse_time(basename(source) + strlen(start.text), origin, &unused);
}

/* A table without dates is placed so that its last job ends now. The origin is kept in the name of
 * the source, so that the same table gets the same times again, and is not billed twice. */
static bool date_table(Import *import, Error *error)
{
    Spool *spool = &import->spool;
    Fairshare__V1__ListImportsRequest request = FAIRSHARE__V1__LIST_IMPORTS_REQUEST__INIT;
    const Fairshare__V1__ListImportsResponse *list = session_call(import->session, &request, error);
    if (list == NULL) {
        return false;
    }
    Error name = import->source;
    spool->origin = import->status->time - spool->undated_end;
    for (size_t i = 0; i < list->n_imports; i++) {
        if (!list->imports[i]->is_undone &&
            read_earlier_origin(list->imports[i]->source, name.message, &spool->origin)) {
            break;
        }
    }
    if (spool->origin <= 0) {
        return FAIL(error, ERROR_INVALID_ARGUMENT,
                    "%s: the table has no dates, and is too long to end now; give --origin",
                    name.message);
    }
    error_set(&import->source, ERROR_NONE, "%s" ORIGIN_MARK "%s", name.message,
              units_format_time(spool->origin).text);
    return true;
}

/* The daemon checks all the batches first, so that a refusal cannot leave half an import. */
static bool import_file(Import *import, const HistoryOptions *options, Error *error)
{
    Spool *spool = &import->spool;
    /* error_set makes valid text of any path. */
    error_set(&import->source, ERROR_NONE, "%s",
              strcmp(import->path, "-") == 0 ? "standard input" : import->path);
    bool is_done = spool_fill(spool, import->path, options, &import->totals, error) &&
                   (spool->undated_end == 0 || date_table(import, error)) &&
                   load_usage_factors(import, error);
    if (import->request->dry_run) {
        is_done = is_done && seen_runs_open(&import->seen, spool->run_count, error) &&
                  send_batches(import, PHASE_DRY_RUN, error);
    } else {
        is_done = is_done && send_batches(import, PHASE_CHECK, error) &&
                  send_batches(import, PHASE_STORE, error);
    }
    if (is_done) {
        print_notes(import);
        Response reply = history_totals_reply(&import->totals);
        if (!session_print_json(import->session, &reply)) {
            print_import_result(import->session, &reply);
        }
    }
    seen_runs_close(&import->seen);
    spool_free(spool);
    history_totals_free(&import->totals);
    return is_done;
}

static bool check_clock_and_import(Import *import, HistoryOptions options, Error *error)
{
    Fairshare__V1__GetStatusRequest request = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    import->status = session_call_and_keep(import->session, &request, error);
    if (import->status == NULL) {
        return false;
    }
    const char *warning = fairshare_warning(import->session->client);
    if (warning != NULL) {
        /* The daemon's time is behind, so the latest jobs would be skipped as future jobs. */
        return FAIL(error, ERROR_UNAVAILABLE, "%s", warning);
    }
    options.daemon_time = import->status->time;
    return import_file(import, &options, error);
}

static bool run_import(Session *session, Arguments *arguments, Error *error)
{
    Import import = {
        .session = session,
        .path = arguments_take_path(arguments, "file"),
        .factors_path = arguments_take_path(arguments, "qos_factors"),
    };
    const char *zone_name = arguments_take_path(arguments, "zone");
    HistoryOptions options = {
        .sacct.cluster = arguments_take_path(arguments, "from_cluster"),
        .sacct.columns = arguments_take_path(arguments, "columns"),
        .partition = arguments_take_path(arguments, "partition"),
        .origin = arguments_take_amount(arguments, "origin").value,
    };
    Zone zone;
    if ((zone_name != NULL && !zone_file_read(zone_name, &zone, error)) ||
        (options.partition != NULL && !name_check("partition", options.partition, error))) {
        return session_fail_usage(session);
    }
    options.sacct.zone = zone_name != NULL ? &zone : NULL;
    import.request = command_make_request(session, arguments, error);
    return import.request != NULL && check_clock_and_import(&import, options, error);
}

/* ---- import list and import undo ---- */

static const char *describe_state(const Fairshare__V1__Import *import)
{
    if (import->undo_time == 0) {
        return "";
    }
    return import->is_undone ? "undone" : "partly undone";
}

static void fill_import(Table *table, const void *item)
{
    const Fairshare__V1__Import *import = item;
    table_add_number(table, "IMPORT", 0, units_format("%" PRId64, import->id));
    table_add_cell(table, "TIME", COLUMN_WHOLE, display_time(import->time).text);
    table_add_cell(table, "BY", COLUMN_OPTIONAL, import->author);
    table_add_count(table, "RUNS", 0, import->runs);
    table_add_count(table, "CORRECTED", COLUMN_IF_USED, import->corrected_runs);
    table_add_core_hours(table, "CORE-HOURS", 0, import->usage);
    table_add_cell(table, "STATE", COLUMN_IF_USED, describe_state(import));
    table_add_cell(table, "SOURCE", COLUMN_IF_USED, import->source);
}

static void print_undone(const void *response)
{
    const Fairshare__V1__UndoImportResponse *total = response;
    if (total->removed_runs + total->restored_runs + total->kept_runs == 0) {
        puts("Nothing of this import is left to undo. Runs that events have confirmed, or that "
             "later reports have corrected, stay");
        return;
    }
    printf("Took out %s, and put %s back as before\n",
           display_quantity(total->removed_runs, "run").text,
           display_quantity(total->restored_runs, "corrected run").text);
    printf("The usage %s by %s core-hours\n", total->usage < 0 ? "rose" : "fell",
           units_format_core_hours(llabs(total->usage)).text);
    if (total->kept_runs > 0) {
        printf("Left %s, corrected or refunded since\n",
               display_quantity(total->kept_runs, "run").text);
    }
    if (total->removed_runs > 0) {
        puts("If another file had some of those runs too, import it again");
    }
}

/* The daemon undoes a part in each call, so that it can answer other clients in between. */
static bool run_undo(Session *session, Arguments *arguments, Error *error)
{
    Fairshare__V1__UndoImportResponse total = FAIRSHARE__V1__UNDO_IMPORT_RESPONSE__INIT;
    while (!total.is_done) {
        const Fairshare__V1__UndoImportResponse *part = command_send(session, arguments, error);
        if (part == NULL) {
            return false;
        }
        total.removed_runs += part->removed_runs;
        total.restored_runs += part->restored_runs;
        total.kept_runs += part->kept_runs;
        total.usage = amount_add(total.usage, part->usage);
        total.is_done = part->is_done;
    }
    command_print(session, arguments, &total);
    return true;
}

const Command import_history_commands[] = {
    {
        .name = "import history",
        .summary = "Enter past jobs from sacct, a table of jobs or a workload log.",
        .details = "Reads the output of sacct, as a table or as JSON; a table of jobs in CSV; or "
                   "the Standard Workload Format. "
                   "Jobs that have ended count as if the daemon had seen them, and the projects, "
                   "users and partitions that they name are added. Add the partitions and import "
                   "the tree first, since those give the recovery rates. A run is billed Slurm's "
                   "billing times the UsageFactor of its QOS, which sacctmgr is asked for. A row "
                   "that cannot be read is skipped with its reason. A file that is refused "
                   "changes nothing, and no run is billed twice.",
        .examples = "fsctl import history sacct.txt --dry-run\n"
                    "fsctl import history sacct.txt.gz --time-zone UTC\n",
        .parameters = {PARAMETERS(
            {"FILE", VALUE_PATH, "file", REQUIRED, "Plain or gzipped; - for standard input."},
            {"--time-zone ZONE", VALUE_PATH, "zone", QUALIFIER,
             "The zone of the file's times, such as Europe/Zurich, if not the local one."},
            {"--cluster NAME", VALUE_TEXT, "cluster", QUALIFIER,
             "The cluster that gets the jobs, if not the file's or the only one."},
            FROM_CLUSTER_OPTION,
            {"--partition NAME", VALUE_PATH, "partition", QUALIFIER,
             "The partition of all the jobs, whatever the file says."},
            {"--columns LIST", VALUE_PATH, "columns", QUALIFIER,
             "The columns of a file without a header, as for sacct -o."},
            {"--qos-factors FILE", VALUE_PATH, "qos_factors", QUALIFIER,
             "The saved output of '" USAGE_FACTORS_COMMAND "', in place of asking Slurm."},
            {"--origin TIME", VALUE_TIME, "origin", QUALIFIER,
             "When a workload log begins, if not at its UnixStartTime; or a table of jobs that "
             "has no dates, if it is not to end now."},
            {"--replace", VALUE_NONE, "replace", OPTIONAL,
             "Bill the runs that are known already as this file and today's weights say."},
            DRY_RUN_OPTION)},
        .request = REQUEST(import_history),
        .run = run_import,
    },
    {
        .name = "import list",
        .summary = "List the imports of history, the latest first.",
        .examples = "fsctl import list\n",
        .request = REQUEST(list_imports),
        .list = {"imports", .fill_row = fill_import, .if_empty = "No history has been imported"},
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
        .print = print_undone,
    },
    {0},
};
