#include <inttypes.h>
#include <unistd.h>

#include "client/fsctl/commands/options.h"
#include "client/fsctl/commands/remarks.h"
#include "client/import/history_totals.h"
#include "client/import/slurm_billing.h"
#include "client/import/spool.h"
#include "client/output/display.h"
#include "lib/common/name.h"
#include "lib/common/text.h"
#include "lib/common/zone_file.h"

typedef Fairshare__V1__ImportHistoryRequest Request;
typedef Fairshare__V1__ImportHistoryResponse Response;
typedef Fairshare__V1__GetStatusResponse Status;

enum {
    BATCHES_PER_LOG_LINE = 20
};

/* What the daemon does with the batches. */
typedef enum {
    PASS_CHECK,
    PASS_COUNT,
    PASS_ENTER,
} Pass;

typedef struct {
    const Session *session;
    const char *path;
    const char *factors_path; /* or NULL */
    const Request *request;   /* with the options */
    const Status *status;     /* of the daemon */
    Error factors_failure;    /* why sacctmgr gave none, if it was asked */
    Spool spool;
    SeenRuns seen; /* for PASS_COUNT */
    HistoryTotals totals;
} Import;

static void print_skipped(const Response *result)
{
    static const Column columns[] = {
        {"SKIPPED", COLUMN_RIGHT},
        {"FIRST LINE", COLUMN_RIGHT},
        {"WHY", 0},
    };
    Table table = table_create(columns, COUNT_OF(columns));
    for (size_t i = 0; i < result->n_skipped; i++) {
        table_add_row(&table, 0);
        table_add_cell(&table, units_format_count(result->skipped[i]->count).text);
        table_add_cell(&table, units_format("%" PRId64, result->skipped[i]->first_line).text);
        table_add_cell(&table, result->skipped[i]->reason);
    }
    table_print(&table);
    fputs(result->n_skipped > 0 ? "\n" : "", stdout);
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

/* The reply has one sum, for the new runs and the corrections together. */
static void print_counts(const Response *result, bool is_dry_run)
{
    printf("%s %s", is_dry_run ? "Would add" : "Added",
           display_amount_of(result->runs, "run").text);
    if (result->corrected_runs == 0) {
        printf(" of %s core-hours", units_format_core_hours(result->usage).text);
    }
    printf(", %s and %s\n", display_amount_of((int64_t)result->n_new_projects, "project").text,
           display_amount_of((int64_t)result->n_new_members, "member").text);
    if (result->corrected_runs > 0) {
        printf("%s %s\n", is_dry_run ? "Would correct" : "Corrected",
               display_amount_of(result->corrected_runs, "known run").text);
        printf("In all, the usage %s %s by %s core-hours\n", is_dry_run ? "would go" : "went",
               result->usage < 0 ? "down" : "up",
               units_format_core_hours(imaxabs(result->usage)).text);
    }
}

static void print_import(const Session *session, const void *response)
{
    const Response *result = response;
    print_skipped(result);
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

static void note_runs(int64_t count, const char *what)
{
    if (count > 0) {
        fprintf(stderr, "fsctl: note: %s %s\n", display_amount_of(count, "run").text, what);
    }
}

/* What the bills rest on, where the file leaves it open. */
static void print_notes(const Import *import)
{
    const Spool *spool = &import->spool;
    remarks_warn_of_bad_rows(&spool->bad_rows);
    if (spool->rows_ahead.count > 0) {
        print_warning(sentence_format("skipped %s dated in the future, from %s",
                                      display_amount_of(spool->rows_ahead.count, "row").text,
                                      spool->rows_ahead.first.message)
                          .text);
    }
    note_runs(spool->shortened_count, "had an Elapsed longer than from Start to End, which counts");
    note_runs(spool->billing.billed_as_zero,
              "had no billing in AllocTRES, which is how Slurm shows 0");
    note_runs(spool->is_from_sacct ? spool->billing.with_only_cores : 0,
              "had no whole AllocTRES, so the cores stand in for Slurm's billing");
    note_runs(spool->billing.billed_without_qos, "had no QOS, so no UsageFactor is applied");
    if (import->factors_failure.code != ERROR_NONE &&
        import->totals.qos_without_factor.all.count > 0) {
        fprintf(stderr, "fsctl: note: Slurm gave no UsageFactor: %s\n",
                import->factors_failure.message);
    }
}

/* One line that is written over on a terminal, and a few in a log. */
static void show_progress(const Spool *spool, size_t position, bool is_check)
{
    size_t done = position + 1;
    bool is_terminal = isatty(STDERR_FILENO);
    if (spool->batch_count == 1 || (!is_terminal && done % BATCHES_PER_LOG_LINE != 0)) {
        return;
    }
    fprintf(stderr, "fsctl: %s %zu%% of %s%s", is_check ? "checked" : "imported",
            100 * done / spool->batch_count,
            display_amount_of((int64_t)spool->run_count, "run").text,
            is_terminal && done < spool->batch_count ? "\r" : "\n");
}

static ExitStatus send_batch(const Session *session, const Request *batch, HistoryTotals *totals)
{
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_exchange(session, &batch->base, &reply);
    if (status != EXIT_DONE) {
        if (!batch->dry_run) {
            print_warning("the import is incomplete; run it again to finish it");
        }
        return status;
    }
    history_totals_add(totals, (const Response *)reply);
    fairshare_free(reply);
    return EXIT_DONE;
}

/* Slurm puts its cluster's name in lower case, which must not become a second cluster. */
static char *spell_cluster(const Status *status, char *name)
{
    const char *known = NULL;
    for (size_t i = 0; i < status->n_clusters; i++) {
        known = name_choose_spelling(name, known, status->clusters[i]->name);
    }
    return known != NULL ? (char *)known : name;
}

static ExitStatus send_batches(Import *import, Pass pass)
{
    Spool *spool = &import->spool;
    Arena arena = {0};
    ExitStatus status = EXIT_DONE;
    Error source; /* made fit to send, whatever the path is */
    error_set(&source, ERROR_NONE, "%s",
              strcmp(import->path, "-") == 0 ? "standard input" : import->path);
    for (size_t i = 0; status == EXIT_DONE && i < spool->batch_count; i++) {
        Error error;
        Request *batch = spool_read(spool, i, &arena, &error);
        if (batch == NULL) {
            status = session_fail(import->session, EXIT_REFUSED, &error);
            break;
        }
        batch->cluster = spell_cluster(import->status, import->request->cluster);
        batch->from_cluster = spell_cluster(import->status, batch->from_cluster);
        batch->replace = import->request->replace;
        batch->source = source.message;
        batch->import_id = import->totals.import_id;
        batch->dry_run = pass != PASS_ENTER;
        batch->check_only = pass == PASS_CHECK;
        if (pass == PASS_COUNT) {
            seen_runs_skip_repeats(&import->seen, batch, &import->totals);
        }
        status = send_batch(import->session, batch, &import->totals);
        if (status == EXIT_DONE) {
            show_progress(spool, i, batch->dry_run);
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
    return status;
}

/* Where Slurm gives none, the daemon may have them from the bridge. */
static bool find_factors(Import *import, Error *error)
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

/* The daemon checks all the batches first, so that it refuses none half way. */
static ExitStatus import_file(Import *import, const HistoryOptions *options)
{
    bool is_dry_run = import->request->dry_run;
    Error error;
    bool is_ready = spool_fill(&import->spool, import->path, options, &import->totals, &error) &&
                    find_factors(import, &error) &&
                    (!is_dry_run || seen_runs_open(&import->seen, import->spool.run_count, &error));
    ExitStatus status = is_ready ? send_batches(import, is_dry_run ? PASS_COUNT : PASS_CHECK)
                                 : session_fail(import->session, EXIT_REFUSED, &error);
    if (status == EXIT_DONE && !is_dry_run) {
        status = send_batches(import, PASS_ENTER);
    }
    if (status == EXIT_DONE) {
        print_notes(import);
        Response reply = history_totals_reply(&import->totals);
        session_print(import->session, &reply.base, print_import);
    }
    seen_runs_close(&import->seen);
    spool_free(&import->spool);
    history_totals_free(&import->totals);
    return status;
}

static ExitStatus import_with_status(Import *import, HistoryOptions options)
{
    Fairshare__V1__GetStatusRequest question = FAIRSHARE__V1__GET_STATUS_REQUEST__INIT;
    ProtobufCMessage *reply = NULL;
    ExitStatus status = session_exchange(import->session, &question.base, &reply);
    if (status != EXIT_DONE) {
        return status;
    }
    const char *warning = fairshare_warning(import->session->client);
    if (warning != NULL) {
        /* The latest jobs would be skipped, as dated ahead. */
        Error error;
        error_set(&error, ERROR_UNAVAILABLE, "%s", warning);
        status = session_fail(import->session, EXIT_REFUSED, &error);
    } else {
        import->status = (const Status *)reply;
        options.daemon_time = import->status->time;
        status = import_file(import, &options);
    }
    fairshare_free(reply);
    return status;
}

static ExitStatus run_import(Session *session, const Command *command, Arguments *arguments)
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
    Error error;
    if ((zone_name != NULL && !zone_check_name(zone_name, &error)) ||
        (options.partition != NULL && !name_check("partition", options.partition, &error))) {
        return session_fail(session, EXIT_USAGE, &error);
    }
    Arena arena = {0};
    if (zone_name != NULL) {
        Zone *zone = arena_new(&arena, 1, sizeof(*zone));
        zone_load(zone, zone_name);
        options.sacct.zone = zone;
    }
    import.request =
        (const Request *)session_request(session, &arena, command->request, arguments->json);
    ExitStatus status = import.request != NULL ? import_with_status(&import, options) : EXIT_USAGE;
    arena_free(&arena);
    return status;
}

const Command import_history_commands[] = {
    {
        .name = "import history",
        .summary = "Enter past jobs from sacct or a workload log.",
        .details = "Reads the output of sacct, as a table or as JSON, or the Standard Workload "
                   "Format. "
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
             "The zone that sacct ran in, such as Europe/Zurich, if not the local one."},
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
             "When a workload log begins, if not at its UnixStartTime."},
            {"--replace", VALUE_NONE, "replace", OPTIONAL,
             "Bill the runs that are known already as this file and today's weights say."},
            DRY_RUN_OPTION)},
        .request = REQUEST(import_history),
        .run = run_import,
    },
    {0},
};
