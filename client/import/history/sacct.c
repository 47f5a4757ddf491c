#include "client/import/history/sacct.h"

#include <strings.h>
#include <time.h>

#include "client/import/history/sacct_json.h"
#include "client/import/history/sacct_size.h"
#include "client/import/history/sacct_table.h"
#include "client/import/history/sacct_times.h"
#include "lib/common/memory.h"
#include "lib/common/name.h"
#include "proto/codec/text.h"

typedef struct {
    SacctOptions options;
    RunSink sink;
    char *first_cluster;  /* of a run that was taken */
    bool has_met_cluster; /* that of the options */
} SacctReader;

/* A job of the Standard Workload Format is all numbers, but for a slip. */
static bool is_mostly_numbers(const char *line)
{
    int surplus = 0;
    while (*line != '\0' && *line != ';') {
        size_t length = strcspn(line, " \t;");
        surplus += strspn(line, "0123456789.-") == length ? 1 : -1;
        line += length + strspn(line + length, " \t");
    }
    return surplus > 0;
}

bool sacct_may_read(Lines *lines)
{
    if (lines_are_json(lines)) {
        return true;
    }
    const char *line = lines_peek(lines);
    const char *text = line != NULL ? line + strspn(line, " \t") : ";";
    return *text != ';' && !is_mostly_numbers(text);
}

static bool state_is(const SacctFields *fields, const char *word)
{
    return strncasecmp(fields->text[SACCT_STATE], word, strlen(word)) == 0;
}

static bool is_still_running(const SacctFields *fields)
{
    return state_is(fields, "RUNNING") || state_is(fields, "SUSPENDED");
}

static Fairshare__V1__Outcome outcome_of(const SacctFields *fields)
{
    /* With sacct --truncate, such a job has an End: it ran at least until then. */
    if (is_still_running(fields)) {
        return FAIRSHARE__V1__OUTCOME__OUTCOME_LOST;
    }
    if (state_is(fields, "REQUEUE") || state_is(fields, "RESIZING")) {
        return FAIRSHARE__V1__OUTCOME__OUTCOME_REQUEUED;
    }
    if (state_is(fields, "CANCELLED") || state_is(fields, "PREEMPTED") ||
        state_is(fields, "NODE_FAIL")) {
        return FAIRSHARE__V1__OUTCOME__OUTCOME_CANCELLED;
    }
    return FAIRSHARE__V1__OUTCOME__OUTCOME_FINISHED;
}

static const char *reason_to_skip(const SacctReader *reader, const SacctFields *fields)
{
    const char *cluster = reader->options.cluster;
    if (cluster != NULL && !fields->is_cut[SACCT_CLUSTER] &&
        !name_equals_ignoring_case(fields->text[SACCT_CLUSTER], cluster)) {
        return "of another cluster";
    }
    if (state_is(fields, "PENDING")) {
        return "still pending";
    }
    if (!sacct_time_is_known(fields->text[SACCT_START])) {
        return "never ran";
    }
    if (fields->has[SACCT_END] ? !sacct_time_is_known(fields->text[SACCT_END])
                               : is_still_running(fields)) {
        return "still running";
    }
    return fields->text[SACCT_USER][0] == '\0' ? "without a user" : NULL;
}

static bool check_names(const SacctFields *fields, Error *error)
{
    static const SacctField named[] = {SACCT_ID,        SACCT_RAW_ID, SACCT_USER,   SACCT_ACCOUNT,
                                       SACCT_PARTITION, SACCT_QOS,    SACCT_CLUSTER};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        const char *title = sacct_field_title(named[i]);
        const char *text = fields->text[named[i]];
        if (fields->is_cut[named[i]]) {
            error_set(error, SACCT_FILE_IS_UNFIT, "%s '%s' is truncated", title, text);
            return sacct_advise(error);
        }
        const char *fault = text_fault(text, strlen(text));
        if (fault != NULL) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "the %s %s", title, fault);
        }
        if (text[0] != '\0' && !name_check(title, text, error)) {
            return false;
        }
    }
    return fields->text[SACCT_ID][0] != '\0' || fields->text[SACCT_RAW_ID][0] != '\0' ||
           FAIL(error, ERROR_INVALID_ARGUMENT, "it has no JobID");
}

static bool check_one_cluster(SacctReader *reader, const char *cluster, Error *error)
{
    if (reader->first_cluster == NULL) {
        reader->first_cluster = memory_copy_text(cluster);
    }
    return strcmp(cluster, reader->first_cluster) == 0 ||
           FAIL(error, SACCT_FILE_IS_UNFIT,
                "it has jobs of the clusters '%s' and '%s'; pick one with sacct -M, or in an "
                "import with --from-cluster",
                reader->first_cluster, cluster);
}

/* Where Slurm lists several, the bridge takes the first too. */
static char *first_of_list(char *names)
{
    *strchrnul(names, ',') = '\0';
    return names;
}

static bool read_run(SacctReader *reader, const SacctFields *fields, RunLine *line,
                     ShortText *billing, Error *error)
{
    Fairshare__V1__PastRun *run = line->run;
    char *account = fields->text[SACCT_ACCOUNT];
    run->project = account[0] != '\0' && strcmp(account, "(null)") != 0 ? account : DEFAULT_NAME;
    run->user = fields->text[SACCT_USER];
    run->partition = first_of_list(fields->text[SACCT_PARTITION]);
    run->qos = first_of_list(fields->text[SACCT_QOS]);
    run->outcome = outcome_of(fields);
    line->is_resized = state_is(fields, "RESIZING");
    if (!check_names(fields, error) ||
        !sacct_times_read(fields, reader->options.zone, line, error) ||
        !sacct_size_read(fields, run, billing, error)) {
        return false;
    }
    if (run->run_time == 0 || run->size->cores == 0) {
        line->skip_reason = "no run time or no cores";
    } else if (fields->has[SACCT_PARTITION] && run->partition[0] == '\0') {
        line->skip_reason = "without a partition";
    }
    return check_one_cluster(reader, line->cluster, error);
}

static bool note_cluster(SacctReader *reader, const SacctFields *fields, Error *error)
{
    const char *wanted = reader->options.cluster;
    if (wanted != NULL && !fields->has[SACCT_CLUSTER]) {
        error_set(error, ERROR_INVALID_ARGUMENT, "it lacks the columns Cluster");
        return sacct_advise(error);
    }
    reader->has_met_cluster |=
        wanted != NULL && name_equals_ignoring_case(fields->text[SACCT_CLUSTER], wanted);
    return true;
}

static bool take_fields(SacctReader *reader, const SacctFields *fields, Error *error)
{
    Fairshare__V1__Resources size = FAIRSHARE__V1__RESOURCES__INIT;
    Fairshare__V1__PastRun run = FAIRSHARE__V1__PAST_RUN__INIT;
    run.line = fields->line;
    run.size = &size;
    run.id = fields->text[SACCT_ID];
    run.raw_id = fields->text[SACCT_RAW_ID];
    RunLine line = {
        .run = &run,
        .number = strtoll(run.raw_id[0] != '\0' ? run.raw_id : run.id, NULL, 10),
        .cluster = fields->text[SACCT_CLUSTER],
        .is_step = strchr(past_run_any_id(&run), '.') != NULL,
    };
    line.skip_reason =
        line.is_step ? "steps, whose jobs have the usage" : reason_to_skip(reader, fields);
    ShortText billing;
    Error fault;
    if (line.skip_reason == NULL && !read_run(reader, fields, &line, &billing, &fault)) {
        if (fault.code == SACCT_FILE_IS_UNFIT) {
            return FAIL(error, ERROR_INVALID_ARGUMENT, "%s", fault.message);
        }
        line.skip_reason = fault.message;
        line.is_bad = true;
    }
    return reader->sink.take(reader->sink.context, &line, error);
}

static bool take_row(void *context, const SacctFields *fields, const Error *fault, Error *error)
{
    SacctReader *reader = context;
    if (fault != NULL) {
        return run_sink_take_bad(reader->sink, fields->line, fault, error);
    }
    return note_cluster(reader, fields, error) &&
           (take_fields(reader, fields, error) || FAIL_IN(error, "line %" PRId64, fields->line));
}

bool sacct_read(Lines *lines, SacctOptions options, RunSink sink, Error *error)
{
    tzset();
    SacctReader reader = {.options = options, .sink = sink};
    SacctSink rows = {take_row, &reader};
    bool is_read = lines_are_json(lines) ? sacct_json_read(lines, rows, error)
                                         : sacct_table_read(lines, options.columns, rows, error);
    free(reader.first_cluster);
    return lines_check(lines, error) && is_read &&
           (options.cluster == NULL || reader.has_met_cluster ||
            FAIL(error, ERROR_NOT_FOUND, "it has no job of the cluster '%s'; check --from-cluster",
                 options.cluster));
}
